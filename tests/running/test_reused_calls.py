import json
import shutil
import time
import zipfile
from pathlib import Path

import pytest

from benchseal.gateway.calls import CHAT, REFUSED, Call, Reply
from benchseal.gateway.ledger import Ledger
from benchseal.gateway.record import Origin, Record
from benchseal.gateway.usage import Usage
from benchseal.running.earlier_calls import EarlierCalls
from benchseal.stored.folder import RunFolder
from support.provider import StandIn, completion, echo_hash

MEMORY = """\
from kit.llm import chat

class Mine:
    def __init__(self):
        self.facts = []

    def retain(self, session):
        if session.id in ("D1", "D2"):
            self.facts.append(chat([{"role": "user", "content": f"Extract from {session.id}"}]).text)

    def recall(self, question, k):
        if k == 7:
            chat([{"role": "user", "content": f"Expand {question}"}])
        return self.facts[:1]
"""
ONE = ("run", "--dataset", "sample", "--questions", "conv-1/0", "--json")
TUNED = (*ONE, "--memory", "mine.py", "--set", "top_k=7", "--model", "gpt-4o-mini", "--judge-model", "gpt-4o")
LATENCY = 0.25


def test_a_changed_recall_pays_only_for_what_it_changes(cli, provider, bwrap):
    def respond(seen):
        time.sleep(LATENCY * ("Extract" in seen.text or "Expand" in seen.text))
        return "CORRECT" if seen.json["model"] == "gpt-4o" else echo_hash(seen)

    provider.respond = respond
    Path("mine.py").write_text(MEMORY)
    first = cli(*TUNED, "--run-id", "a").json
    assert len(provider.seen) == 5

    assert cli(*TUNED, "--reuse-calls", "a", "--dry-run").json["usage"]["requests"] == 0
    same = cli(*TUNED, "--run-id", "b", "--reuse-calls", "a", "--budget", 0).json
    assert len(provider.seen) == 5
    assert (same["usage"], same["judges"], same["tasks"]) == (first["usage"], first["judges"], first["tasks"])
    assert [same["reused_calls"][who]["requests"] for who in ("reused", "paid")] == [5, 0]
    assert (
        same["memory"]["ingest_seconds"]
        > 2 * LATENCY + RunFolder(Path("runs/b")).attempt_folder("conv-1", 1).attempt().prepare_seconds
    )
    assert same["memory"]["recall_p50_seconds"] > LATENCY
    spent = {run: Ledger.after(None, Path("runs", run).rglob("calls.jsonl")).spent for run in "ab"}
    assert spent["b"] == 0 < spent["a"]

    Path("mine.py").write_text(MEMORY.replace("[:1]", "[:2]"))
    changed = cli(*TUNED, "--run-id", "c", "--reuse-calls", "b").json
    assert [seen.json["model"] for seen in provider.seen[5:]] == ["gpt-4o-mini", "gpt-4o"]
    assert [changed["reused_calls"][who]["requests"] for who in ("reused", "paid")] == [3, 2]

    for run in ("a", "b"):
        shutil.rmtree(f"runs/{run}")
    cli("pack", "runs/c")
    assert cli("replay", "c.zip", "--json").json["outcome"] == "replayed"
    assert cli("verify", "c.zip", "--json").json["reused_calls"] == changed["reused_calls"]
    zipfile.ZipFile("c.zip").extractall("unpacked")
    assert json.loads(Path("unpacked/manifest.json").read_text())["format"] == 2
    for bundle in ("c.zip", "unpacked"):
        assert "is a bundle" in cli(*TUNED, "--reuse-calls", bundle, exit_code=2).output


@pytest.fixture
def source(cli):
    cli(*ONE, "--run-id", "a")
    return RunFolder(Path("runs/a"))


def reusable(task="sample/conv-1", trial=1):
    return Record(reusable=EarlierCalls.find(Path("a"), Path("runs")).of_attempt(task, trial))


def asking(text, model="m"):
    return Call.of_request(CHAT, {"model": model, "messages": [{"role": "user", "content": text}]})


def test_only_a_usable_reply_of_the_same_model_task_and_trial_is_reused(source):
    good, real = Reply(200, completion("yes"), Usage(requests=1)), Origin(backend="openai", server="ours")
    never = [
        (asking("mock"), good, Origin(backend="mock", server="ours")),
        (asking("of an unknown server"), good, Origin(backend="openai")),
        (asking("empty"), Reply(200, completion("")), real),
        (asking("long"), Reply.error(400, "long", "long", "too_long"), real),
        (asking("truncated"), Reply(200, completion("yes"), problem="truncated"), real),
        (asking("cut off"), Reply(200, completion("ye"), problem="cut_off"), real),
        (asking("tried again"), Reply(200, completion(""), problem="superseded"), real),
        (Call.of_bytes("services/store GET /", b""), good, real),
        (Call.of_bytes(REFUSED, b""), Reply(502, {}), real),
    ]
    record = Record(source.attempt_folder("conv-1", 1).calls)
    for call, reply, origin in [*never, (asking("good"), good, real)]:
        record.add(call, reply, "answer", origin)
    record.close()

    assert reusable().take_reusable(asking("good"), "ours")[0] == good
    assert not [call.body for call, _, _ in never if reusable().take_reusable(call, "ours")]
    assert not reusable().take_reusable(asking("good", "another"), "ours")
    assert not reusable(trial=2).take_reusable(asking("good"), "ours")
    assert not reusable(task="another/conv-1").take_reusable(asking("good"), "ours")


def test_the_replies_of_another_server_are_not_reused(cli, provider, monkeypatch):
    run = (*ONE, "--harness", "fullcontext", "--model", "m", "--judge-model", "j")
    provider.respond = lambda seen: "WRONG"
    cli(*run, "--run-id", "a")
    with StandIn(provider.respond) as another:
        monkeypatch.setenv("HG_AGENT_BASE_URL", another.url)
        assert "none is reused" in cli(*run, "--reuse-calls", "a").stderr
    assert len(another.seen) == len(provider.seen) == 2


def test_a_matrix_reuses_a_matrix_and_its_shuffle(cli, provider):
    Path("m.yaml").write_text(
        "benchmark: {type: sample, questions: [conv-1/0], answer_prompt: '{conversation} {question}'}\n"
        "experiments: [{name: a, agent: {harness: fullcontext, model_id: m}}]"
    )
    cli("run", "--config", "m.yaml", "--run-id", "first")
    cli("run", "--config", "m.yaml", "--run-id", "second", "--reuse-calls", "runs/first")
    assert len(provider.seen) == 1
    assert len({json.loads(path.read_text())["seed"] for path in Path("runs").glob("*/a/run.json")}) == 1


def test_reused_replies_without_a_verdict_leave_a_judge_all_its_tries(cli, provider):
    judged = (*ONE, "--judge-model", "j")
    provider.respond = lambda seen: "Hard to say."
    cli(*judged, "--run-id", "first", exit_code=1)
    provider.respond = lambda seen: "WRONG"
    (result,) = cli(*judged, "--reuse-calls", "runs/first").json["judges"]
    assert (result["errors"], len(provider.seen)) == (0, 4)
