import asyncio
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from benchseal.base import locations
from benchseal.errors import UsageError
from benchseal.execution.attempt import AttemptSpec, run_attempt
from benchseal.execution.crashes import is_ours, traceback_in
from benchseal.execution.harness.harness import harness_from, load_harness, read_folder
from benchseal.execution.sandboxes.protocol import Ending
from benchseal.execution.sandboxes.watching import describe
from benchseal.gateway.record import Record
from benchseal.model import Conversation, Question, Task
from benchseal.running.plan import plan_run
from benchseal.running.runner import open_runner
from benchseal.spec import RunSpec
from kit.blame import EXIT_UNDER_TEST

FROZEN = Path(__file__).parents[1] / "frozen"
MEMORY = "class Mine:\n    def retain(self, session): {}\n    def recall(self, question, k): return []\n"
RUN = ("run", "--dataset", "sample", "--limit", "1", "--tasks", "conv-1", "--sandbox", "none", "--run-id", "r")


def plan(**fields):
    return plan_run(RunSpec(**{"dataset": "sample", "sandbox": "none", "harness": "memory", **fields}))


def attempt(tmp_path):
    return json.loads((tmp_path / "runs/r/attempts/conv-1/1/attempt.json").read_bytes())


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"memory": "mem0"}, "--model, or use --set infer=false. It also needs an embedding model"),
        ({"memory": "mem0", "settings": {"infer": "no"}}, r"mem0 \S+ needs an embedding model. [^.]+\.$"),
        ({"memory": "mem0", "settings": {"threshold": 2}}, "threshold must be 1 or less"),
        ({"memory": "hipporag"}, "--model.*--embedding-model.*a real sandbox"),
        ({"memory": "caura"}, "--service caura=URL"),
        ({"settings": {"unit": "page"}}, "unit must be one of turn, session, not 'page'"),
        ({"settings": {"reader": "tool"}}, "one of auto, tools, none"),
        ({"settings": {"top_k": 0}}, "top_k must be 1 or more"),
        ({"harness": "loop", "settings": {"shell": "yes"}}, "one of sandboxed"),
        ({"harness": "loop", "settings": {"max_steps": 0}}, "max_steps must be 1 or more"),
    ],
)
def test_what_is_bundled_declares_what_it_needs(fields, message):
    with pytest.raises(UsageError, match=message):
        plan(**fields)


def test_a_missing_embedding_model_is_exit_2_with_nothing_written(cli, tmp_path):
    refused = cli(*RUN, "--memory", "mem0", "--set", "infer=false", exit_code=2)
    assert "--embedding-model" in refused.stderr
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ("needs = {'services': ['db']}", "--service db=URL"),
        ("needs = {'modle': True}", "line 1.*modle"),
        ("needs = {'model': 'absent'}", "the setting 'absent'"),
        ("settings = {'c': '[]'}\nneeds = {'settings': {'c': {'json_object': True}}}", "c must be a JSON object"),
        ("model_files = {'m': {'url': 'https://example.org', 'size': 0, 'sha256': ''}}", "line 1.*size"),
    ],
)
def test_a_users_memory_declares_too(tmp_path, declared, message):
    (tmp_path / "mine.py").write_text(f"{declared}\n{MEMORY.format('pass')}")
    with pytest.raises(UsageError, match=message):
        plan(memory=str(tmp_path / "mine.py"))


def test_a_memory_model_is_a_model_for_a_memory_but_not_for_a_harness(tmp_path, provider):
    (tmp_path / "mine.py").write_text(f"needs = {{'model': True}}\n{MEMORY.format('pass')}")
    assert plan(memory=str(tmp_path / "mine.py"), memory_model="small").access.memory.model == "small"
    (tmp_path / "own").mkdir()
    (tmp_path / "own/harness.toml").write_text('name = "own"\nanswer = ["true"]\nneeds = {model = true}')
    with pytest.raises(UsageError, match="harness own needs a model"):
        plan(harness=str(tmp_path / "own"), memory_model="small")


def test_a_copy_of_the_memory_harness_takes_a_memory(tmp_path):
    copy = shutil.copytree(locations.HARNESSES / "memory", tmp_path / "copy")
    shutil.rmtree(copy / "memories")
    chosen = plan(harness=str(copy), memory="none").harness
    assert (chosen.memory, harness_from(chosen.files).takes_memory) == ("none 1", False)


DIES_IN_NATIVE_CODE = "    def wait_ready(self): print('Traceback ZeroDivisionError'); __import__('os').abort()"


@pytest.fixture
def bundled(tmp_path, monkeypatch):
    """A copy of the bundled harnesses, into which a test can put a fault."""
    folder = shutil.copytree(locations.HARNESSES, tmp_path / "bundled", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(locations, "HARNESSES", folder)
    monkeypatch.setattr("benchseal.execution.harness.memories.BUNDLED", folder / "memory" / "memories")
    return folder


@pytest.mark.parametrize(
    ("file", "added", "status"),
    [
        ("memory/memories/none.py", "    def __init__(self): 1 / 0", "unmeasured"),
        ("kit/reader.py", "def read(*_): 1 / 0", "unmeasured"),
        ("memory/memories/none.py", "    def wait_ready(self): 1 / 0", "measured"),
        ("memory/memories/none.py", DIES_IN_NATIVE_CODE, "measured"),
    ],
)
def test_a_crash_of_ours_is_unmeasured_and_the_memorys_is_not(cli, tmp_path, bundled, file, added, status):
    (bundled / file).write_text((bundled / file).read_text() + added)
    cli(*RUN, "--memory", "none", exit_code=1)
    assert attempt(tmp_path)["status"] == status
    assert "ZeroDivisionError" in attempt(tmp_path)["reason"]
    assert "Traceback" in next(tmp_path.glob("runs/*/attempts/*/1/log.txt")).read_text()


def test_a_failed_ingest_carries_the_memorys_own_traceback(cli, tmp_path):
    (tmp_path / "mine.py").write_text(MEMORY.format("{}['lost']"))
    cli(*RUN, "--memory", "mine.py", exit_code=1)
    sentence, heading, first_frame, *_, last = attempt(tmp_path)["reason"].splitlines()
    assert ("failed to prepare" in sentence, heading[:9], last) == (True, "Traceback", "KeyError: 'lost'")
    assert 'chosen_memory.py", line 2, in retain' in first_frame


def test_no_crash_is_ours_where_a_users_code_ran():
    ours = load_harness("loop")
    assert is_ours(ours, describe(1, b"")[0])
    assert not is_ours(ours, describe(EXIT_UNDER_TEST, b"")[0])
    assert not is_ours(ours, Ending.TIMED_OUT)
    assert not is_ours(replace(ours, bundled=False), Ending.CRASHED)


@pytest.mark.parametrize(
    ("release", "printed", "status"),
    [
        ("locomo-run-2", "ZeroDivisionError", "unmeasured"),
        ("locomo-run-2", "The model or the memory under test failed.", "measured"),
        ("crashed-run-1", "ZeroDivisionError", "measured"),  # that kit cannot tell
    ],
)
def test_a_crash_on_an_older_runs_kit_is_judged_as_that_release_did(tmp_path, release, printed, status):
    shutil.unpack_archive(FROZEN / f"{release}.zip", tmp_path / "old")
    now = plan(harness="loop")
    crashing = replace(
        now.harness, kit=read_folder(tmp_path / "old/kit"), answer=("sh", "-c", f"echo {printed}; exit 1")
    )

    async def run():
        async with open_runner(replace(now, harness=crashing), now.gateway(), None) as runner:
            task = Task("t", "", Conversation((), ()), (Question(0, "Who?"),))
            return await run_attempt(runner.context, AttemptSpec(task), runner.client(Record()))

    assert asyncio.run(run()).attempt.status == status


def test_a_copy_of_the_last_releases_memory_harness_is_refused_with_the_cure(tmp_path):
    shutil.unpack_archive(FROZEN / "locomo-run-2.zip", tmp_path / "old")
    with pytest.raises(UsageError, match="Use --harness memory"):
        plan(harness=str(tmp_path / "old/harness"))


def test_a_long_traceback_keeps_both_ends():
    lines = traceback_in(b"noise\nTraceback (most recent call last):\n" + b"  frame\n" * 999 + b"Error\n").splitlines()
    assert (len(lines), lines[0][:9], lines[-1]) == (40, "Traceback", "Error")
