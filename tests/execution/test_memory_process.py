"""Operations handed to a memory one at a time, in every kind of sandbox."""

import asyncio
import json
import secrets
from pathlib import Path

import pytest

from benchseal.datasets.dataset import open_dataset
from benchseal.execution.memory.operations import ForgetSession, ForgetUser, Open, Recall, Retain
from benchseal.execution.memory.patience import Patience
from benchseal.gateway.clock import Clock
from benchseal.model import Hit, Session, Turn
from support.harnesses import processes_with, stored_answers
from support.provider import StandIn

SESSION = Session("D1", "1 May 2023", (Turn("D1:1", "Ines", "I keep bees.", None),))
FILES = """
import os, pathlib, subprocess, time
STATE = pathlib.Path(os.environ["BENCHSEAL_STATE"])

class Files:
    def retain(self, session, user):
        (STATE / user).write_text(session.turns[0].text)
        (STATE / user).chmod(0o600)
        subprocess.Popen(["python3", "-c", "import time; time.sleep(99)", user], start_new_session=True)
    def recall(self, question, k, *, user, date):
        return eval(question)
    def forget_user(self, user):
        (STATE / user).unlink()
    def store_version(self):
        return "build\\n7"
    def close(self):
        (STATE / "closed").touch()
"""
TOGETHER = {
    "threads": "import threading\nconcurrent = True\nclass M:\n def __init__(self): self.all = threading.Barrier(5)\n"
    " def retain(self, session): self.all.wait(9)\n def recall(self, question, k): pass",
    "tasks": "import asyncio\nclass M:\n concurrent = True\n def __init__(self): self.all = asyncio.Barrier(5)\n"
    " async def retain(self, session): await self.all.wait()\n async def recall(self, question, k): pass",
}


@pytest.mark.parametrize("sandbox", ["none", "bwrap", "docker"])
def test_a_kill_closes_nothing_and_the_next_process_finds_the_files(drive, tmp_path, request, sandbox):
    user, state = f"user-{secrets.token_hex(8)}", tmp_path / "state"

    async def script(start):
        async with start() as memory:
            await memory.send(Open())
            assert (memory.description.with_user, memory.description.store_version) == (
                {"retain", "recall", "forget_user"},
                "build 7",
            )
            assert (await memory.send(Retain(SESSION, user))).status == "done"
            assert processes_with(user)
            await memory.kill()
            assert (memory.alive, processes_with(user)) == (False, [])
        assert {path.name: path.stat().st_mode & 0o777 for path in state.iterdir()} == {user: 0o600}
        async with start() as memory:
            await memory.send(Open())
            found = await memory.send(Recall("[(STATE / user).read_text(), date, 'too many']", 2, user, "today"))
            assert found.hits == (Hit("I keep bees."), Hit("today"))
            assert (await memory.send(ForgetSession(user, "D1"))).status == "done"
            await memory.send(ForgetUser(user))
            assert (await memory.stop(9)).status == "done"
        assert [path.name for path in state.iterdir()] == ["closed"]

    drive(FILES, script, sandbox if sandbox == "none" else request.getfixturevalue(sandbox))


def test_each_way_of_failing_has_its_name(drive):
    async def script(start):
        async with start() as memory:
            await memory.send(Open())
            replies = [await memory.send(Recall(code, 1, "u"), 9) for code in ("1 / 0", "7", "exit(3)", "os._exit(3)")]
        async with start() as memory:
            await memory.send(Open())
            replies.append(await memory.send(Recall("time.sleep(99)", 1, "u"), 0.1))
        assert [reply.cause for reply in replies] == ["raised", "nonsense", "raised", "died", "no_reply"]
        assert [reply.status for reply in replies] == ["failed"] * 3 + ["unknown"] * 2
        assert (replies[0].message, any(reply.ours for reply in replies)) == (
            "ZeroDivisionError: division by zero",
            False,
        )

    assert "in recall" in drive(FILES, script)


@pytest.mark.parametrize(
    ("retain", "recall", "user"),
    [("user, session", "q, *, user, n", "Ines"), ("session", "q, n, user='own'", "own"), ("s", "q, n, **more", None)],
)
def test_a_method_gets_the_user_wherever_it_names_it(drive, retain, recall, user):
    async def script(start):
        async with start() as memory:
            await memory.send(Open())
            assert (await memory.send(Retain(SESSION, "Ines"))).message == ""
            assert (await memory.send(Recall("Who?", 3, "Ines"))).hits == (Hit(f"Who? 3 {user}"),)

    said = "f\"{q} {n} {vars().get('more', vars()).get('user')}\""
    drive(f"class M:\n def retain(self, {retain}): pass\n def recall(self, {recall}): return {said}", script)


def test_a_user_with_a_default_in_retain_alone_keeps_that_default(drive):
    async def script(start):
        async with start() as memory:
            await memory.send(Open())
            await memory.send(Retain(SESSION, "Ines"))
            assert (await memory.send(Recall("Who?", 3, "Ines"))).hits == (Hit("own"),)

    drive(
        "class M:\n def retain(self, s, user='own'): self.user = user\n def recall(self, q, k): return self.user",
        script,
    )


@pytest.mark.parametrize("way", TOGETHER)
def test_the_writes_of_a_concurrent_memory_overlap(drive, way):
    async def script(start):
        async with start() as memory:
            await memory.send(Open())
            replies = await asyncio.gather(*(memory.send(Retain(SESSION, "u"), 9) for _ in range(5)))
        assert [reply.status for reply in replies] == ["done"] * 5

    drive(TOGETHER[way], script)


def test_no_question_is_in_the_sandbox_during_the_ingest_and_a_date_reaches_recall(cli, bwrap):
    Path("mine.py").write_text(
        "import os\nclass Mine:\n"
        " def retain(self, session): self.saw = sorted(os.listdir(os.environ['BENCHSEAL_TASK']))\n"
        " def recall(self, question, k, user, date): return [user, date, *self.saw]"
    )
    cli("run", "--memory", "mine.py", "--dataset", "sample-longmemeval", "--tasks", "a1f0", "--run-id", "r")
    trace = json.loads(Path("runs/r/attempts/a1f0/1/recall.json").read_text())["traces"]["0"]
    user, date, *files = (hit["text"] for hit in trace["hits"])
    assert (user, date) == ("user", open_dataset("sample-longmemeval").key("a1f0").golds[0].date)
    assert "conversation.json" in files and "questions.json" not in files


def test_a_dry_run_calls_no_store_and_gives_the_reader_stand_in_hits(cli):
    Path("mine.py").write_text(
        "raise SystemExit('It is not to run.')\n" + ONE_BAD_QUESTION.format(kind="", question="", fault="pass")
    )
    with StandIn() as store:
        flags = ("--service", f"store={store.origin}", "--model", "gpt-4.1-mini", "--dry-run", "--json")
        usage = cli("run", "--memory", "mine.py", "--dataset", "sample", "--tasks", "conv-1", *flags).json["usage"]
    assert (store.seen, usage["requests"]) == ([], 20)
    assert usage["prompt_tokens"] > 20 * 10 * 20


ONE_BAD_QUESTION = """
import asyncio, os, signal, time
class Mine:
    def __init__(self): self.said = []
    def retain(self, session): self.said += session.passages
    {kind}def recall(self, question, k):
        if question.startswith({question!r}):
            {fault}
        return self.said[:k]
"""
FAULTS = {
    "sleeps": ("", "time.sleep(999)"),
    "awaits": ("async ", "await asyncio.Future()"),
    "cannot be interrupted": ("", "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2]); time.sleep(999)"),
    "crashes": ("", "os.abort()"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_one_recall_that_hangs_or_crashes_costs_one_question(cli, sample, monkeypatch, fault):
    monkeypatch.setattr("benchseal.execution.memory.patience.Patience.seconds", 1.5)
    monkeypatch.setattr("benchseal.execution.memory.process._SECONDS_TO_GIVE_UP", 1)
    (kind, code), second = FAULTS[fault], sample.keys[0].golds[1].question
    Path("mine.py").write_text(ONE_BAD_QUESTION.format(kind=kind, fault=code, question=second))
    cli("run", "--memory", "mine.py", "--dataset", "sample", "--tasks", "conv-1", "--run-id", "r")
    assert set(map(str, range(20))) - stored_answers("runs/r").keys() == {"1"}
    assert json.loads(Path("runs/r/attempts/conv-1/1/attempt.json").read_text())["status"] == "measured"


def test_many_crashes_cost_only_their_questions_and_earn_a_failed_recall_no_second_try(cli, sample):
    first, *crashing = (sample.keys[0].golds[index].question for index in (0, 2, 5, 8, 11))
    fault = f"os._exit(3) if question != {first!r} else print('first asked') or 1 / 0"
    Path("mine.py").write_text(ONE_BAD_QUESTION.format(kind="", fault=fault, question=(first, *crashing)))
    cli("run", "--memory", "mine.py", "--dataset", "sample", "--tasks", "conv-1", "--run-id", "r")
    assert set(range(20)) - set(map(int, stored_answers("runs/r"))) == {0, 2, 5, 8, 11}
    assert Path("runs/r/attempts/conv-1/1/log.txt").read_text().splitlines().count("first asked") == 1


def test_a_hang_gets_a_minute_by_default_and_its_time_is_given_back_until_five_come_in_a_row():
    clock = Clock(1800)
    patience = Patience(clock)

    def hang():
        left = clock.left
        clock.extend(-patience.seconds)
        patience.note_loss(left)

    assert patience.seconds == 900
    for _ in range(50):
        patience.note_reply(0.01)
        hang()
    assert (patience.seconds, clock.left, patience.has_run_out) == (60, 1800, False)
    patience.note_reply(20)
    for _ in range(5):
        hang()
    assert (patience.seconds, clock.left, patience.has_run_out) == (200, 1600, True)
