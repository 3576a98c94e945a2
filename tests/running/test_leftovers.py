"""`--resume` cleans up what a killed or stopped run left in a remote store."""

import json
import signal
from pathlib import Path

import pytest

from support.commands import Command
from support.harnesses import wait_until, write_harness
from support.provider import StandIn

CALL = """
from urllib.request import urlopen
urlopen(os.environ["BENCHSEAL_SERVICE_STORE"] + "/{}/" + os.environ["BENCHSEAL_SCOPE"], b"").read()
"""


class Store:
    def __init__(self):
        self.held, self.deleted, self.statuses = set(), [], {}

    def respond(self, seen):
        action, scope = seen.path.split("/")[-2:]
        if status := self.statuses.get(action):
            return status, {}, {}
        if action == "write":
            self.held.add(scope)
        if action == "delete":
            self.held.discard(scope)
            self.deleted.append(scope)
        return 200, {}, {}


@pytest.fixture
def store(cli):
    store = Store()
    answer = CALL.format("search") + "while Path(SETTINGS['hold']).exists(): time.sleep(0.02)\nsave({0: 'a'})"
    toml = f'cleanup = ["python3", "cleanup.py"]\n[settings]\nhold = "{Path("hold").absolute()}"'
    write_harness("h", answer, CALL.format("write"), toml)
    Path("h/cleanup.py").write_text("import os" + CALL.format("delete"))
    with StandIn(store.respond) as server:
        store.run = (
            *("run", "--dataset", "sample", "--tasks", "conv-1", "--limit", "1", "--harness", "h", "--run-id", "r"),
            *("--sandbox", "none", "--retries", "0", "--service", f"store={server.url}"),
        )
        yield store


def test_a_killed_run_is_cleaned_up_before_it_goes_on(cli, store):
    Path("hold").touch()
    with Command(*store.run) as run:
        try:
            wait_until(lambda: store.held)
        finally:
            run.send_signal(signal.SIGKILL)
    Path("hold").unlink()
    (left,) = store.held
    cli(*store.run, "--resume")
    assert (store.held, store.deleted[0], len(store.deleted)) == (set(), left, 2)
    assert "Cleaning up" not in cli(*store.run, "--resume").output


MEMORY = f"""
import os, time

class Mine:
    def retain(self, session):
        exec({CALL.format("write")!r})

    def recall(self, question, k):
        exec({CALL.format("search")!r})
        time.sleep(30)

    def cleanup(self):
        exec({CALL.format("delete")!r})
"""


@pytest.fixture
def sweep(store):
    Path("mine.py").write_text(MEMORY)
    return "sweep", "--memory", "mine.py", "--dataset", "sample", "--tasks", "conv-1", *store.run[-6:]


def test_an_interrupted_sweep_cleans_up(store, sweep):
    with Command(*sweep) as run:
        try:
            wait_until(lambda: store.held)
        finally:
            run.send_signal(signal.SIGINT)
        assert run.wait() == 1
    assert (store.held, len(store.deleted)) == (set(), 1)


def test_a_sweep_names_the_scope_that_an_outage_keeps_it_from_cleaning(cli, store, sweep):
    store.statuses = {"search": 503, "delete": 503}
    said = cli(*sweep, exit_code=1).stderr
    (left,) = store.held
    assert f"under the scope {left}. Delete it yourself." in said


@pytest.mark.parametrize("by_first_release", [False, True])
def test_the_scope_of_a_stopped_run_waits_until_the_store_is_back(cli, store, by_first_release):
    store.statuses = {"search": 503, "delete": 503}
    cli(*store.run, exit_code=1)
    if by_first_release:
        Path("runs/r/attempts/conv-1/1/scope.json").unlink()
    assert "could not be cleaned up" in cli(*store.run, "--resume", exit_code=1).output
    assert len(store.held) == 1
    store.statuses = {}
    cli(*store.run, "--resume")
    assert not store.held


def test_a_cleanup_that_fails_is_told_and_tried_once_more(cli, store):
    store.statuses = {"delete": 400}
    cli(*store.run)
    before = json.loads(Path("runs/r/attempts/conv-1/1/attempt.json").read_bytes())
    assert f"under the scope {before['scope']}" in " ".join(cli(*store.run, "--resume").output.split())
    assert json.loads(Path("runs/r/attempts/conv-1/1/attempt.json").read_bytes()) == before


def test_the_state_of_a_store_that_was_cleaned_up_is_not_reused(cli, store):
    cli(*store.run)
    assert "cleaned that up" in cli(*store.run, "--run-id", "again", "--reuse-state", "r", exit_code=2).stderr
