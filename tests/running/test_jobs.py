import asyncio
import threading

import pytest

from benchseal.base.concurrency import first_of, within
from benchseal.running.plan import plan_run
from benchseal.running.runner import Starts, for_each
from benchseal.spec import RunSpec


@pytest.mark.parametrize(
    ("flags", "jobs"),
    [
        ({"dataset": "sample-longmemeval"}, 48),
        ({"dataset": "sample-longmemeval", "concurrency": 64}, 64),
        ({"dataset": "sample-longmemeval", "jobs": 3}, 3),
        ({"dataset": "sample-longmemeval", "harness": "memory", "memory": "hybrid"}, 10),
        ({"dataset": "sample-longmemeval", "model": None}, 2),
        ({"dataset": "sample"}, 10),
    ],
)
def test_enough_light_sandboxes_run_at_once_to_keep_a_model_busy(provider, bwrap, monkeypatch, flags, jobs):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    assert plan_run(RunSpec(**{"model": "m"} | flags)).jobs == jobs


@pytest.fixture
def spaced(monkeypatch):
    """Starts on two cores, which no length of time brings forward."""
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    monkeypatch.setattr("benchseal.running.runner._CPU_SECONDS_OF_A_START", 3600)
    monkeypatch.setattr("benchseal.running.runner._LATEST_START_SECONDS", 3600)
    return Starts(is_spaced=True)


def test_a_sandbox_starts_when_an_earlier_one_has_finished_starting(spaced):
    started = []

    async def work(item):
        started.append(item)
        await asyncio.Event().wait()

    async def watch():
        for expected in ("ab", "abc", "abcd"):
            for _ in range(20):
                await asyncio.sleep(0)
            assert "".join(started) == expected
            spaced.let_next_start()

    asyncio.run(first_of(for_each("abcde", work, 5, spaced), watch()))


def test_jobs_that_start_late_are_not_waited_for_once_the_work_is_done(spaced):
    done = []

    async def work(item):
        done.append(item)

    asyncio.run(for_each("abc", work, 5, spaced))
    assert done == ["a", "b", "c"]


def test_a_sandbox_has_finished_starting_at_its_first_call_to_the_model(cli, provider, spaced, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    both_have_called = threading.Barrier(2, timeout=60)
    provider.respond = lambda seen: f"reply {both_have_called.wait()}"
    flags = ("--dataset", "sample", "--tasks", "conv-1,conv-2", "--limit", 1, "--harness", "fullcontext")
    assert cli("run", *flags, "--model", "m", "--retries", 0, "--json").json["usage"]["requests"] == 2


def test_sandboxes_that_call_no_model_start_together(spaced):
    all_have_started = asyncio.Barrier(5)
    asyncio.run(within(60, for_each("abcde", lambda _: all_have_started.wait(), 5, Starts(is_spaced=False))))
    assert (all_have_started.n_waiting, all_have_started.broken) == (0, False)
