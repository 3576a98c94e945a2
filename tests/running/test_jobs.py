import asyncio

import pytest

from benchseal.running.plan import plan_run
from benchseal.running.runner import for_each, gap_between_starts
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


@pytest.mark.parametrize(
    ("flags", "gap"),
    [
        ({"dataset": "sample-longmemeval", "jobs": 2}, 0.125),
        ({"dataset": "sample-longmemeval"}, 0),  # all its tasks run at once
        ({"dataset": "sample-longmemeval", "jobs": 2, "model": None}, 0),
        ({"dataset": "sample", "concurrency": 2}, 0.3),
    ],
)
def test_sandboxes_start_apart_only_where_a_model_gains_by_it(provider, bwrap, monkeypatch, flags, gap):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    assert gap_between_starts(plan_run(RunSpec(**{"model": "m"} | flags))) == gap


def test_jobs_that_start_late_are_not_waited_for_once_the_work_is_done(monkeypatch):
    monkeypatch.setattr("benchseal.running.runner._LATEST_START_SECONDS", 3600)
    done = []

    async def work(item):
        done.append(item)

    asyncio.run(for_each("abc", work, at_once=3, gap=3600))
    assert done == ["a", "b", "c"]
