"""A sandbox that is killed from outside proves nothing about its harness."""

import json
from pathlib import Path

import psutil
import pytest

from support.harnesses import stored_answers, write_harness

RUN = ("run", "--dataset", "sample", "--tasks", "conv-1", "--limit", 1, "--run-id", "r", "--json")


@pytest.fixture(params=["bwrap", "none"])
def sandbox(request):
    return request.getfixturevalue("bwrap") if request.param == "bwrap" else "none"


def killing(ending):
    """A provider's reply that kills those of this test's processes whose command has such a word."""

    def respond(seen):
        family = psutil.Process().children(recursive=True)
        [process for process in family if any(word.endswith(ending) for word in process.cmdline())][-1].kill()
        return "too late"

    return respond


def task(result):
    return result.json["tasks"]["sample/conv-1"]


def test_a_killed_sandbox_is_unmeasured_and_resumed(cli, provider, sandbox):
    harness = write_harness("h", "from kit.llm import ask; save({0: ask('?')}); time.sleep(0.2)")
    run = (*RUN, "--sandbox", sandbox, "--harness", harness, "--model", "m")
    provider.respond = killing("_init.py" if sandbox == "none" else "/proc")
    assert "killed from outside" in task(cli(*run, exit_code=1))["reason"]
    assert task(cli(*run, "--resume"))["reason"] is None
    assert stored_answers("runs/r") == {"0": "too late"}


def test_a_bundled_harness_never_kills_itself(cli, provider):
    provider.respond = killing("main.py")
    lost = cli(*RUN, "--harness", "fullcontext", "--model", "m", exit_code=1)
    assert "killed from outside" in task(lost)["reason"]


def test_a_harness_earns_no_other_try_with_a_signal(cli, sandbox):
    at_process_1 = "os.system('for n in 2 9 15; do kill -$n 1; done')\n" if sandbox == "bwrap" else ""
    code = f"{at_process_1}os.setpgid(0, 0)\nos.killpg(0, 9)"
    run = (*RUN, "--sandbox", sandbox, "--harness", write_harness("h", code))
    assert "SIGKILL" in task(cli(*run, exit_code=1))["reason"]
    assert "to make" not in cli(*run, "--resume", exit_code=1).stderr


def test_a_kill_that_the_first_release_scored_is_made_again(cli, bwrap):
    run = (*RUN, "--harness", write_harness("h", "save({0: 'first'})"))
    cli(*run)
    path = Path("runs/r/attempts/conv-1/1/attempt.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"reason": "The harness crashed with signal SIGKILL."}))
    assert "1 attempt to make" in cli(*run, "--resume").stderr
