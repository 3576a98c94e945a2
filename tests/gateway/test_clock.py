import asyncio
from types import SimpleNamespace

import pytest

from benchseal.gateway import clock as clock_module
from benchseal.gateway.clock import Clock


@pytest.fixture
def runs_out(monkeypatch):
    """Whether ten seconds run out for a process that does `act(clock, let_pass)`. No real time passes."""
    now = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(clock_module, "time", SimpleNamespace(monotonic=lambda: now.seconds))
    monkeypatch.setattr(clock_module, "within", lambda seconds, wait: wait.close() or asyncio.sleep(0))

    def let_pass(seconds):
        now.seconds += seconds

    async def go(act):
        clock = Clock(10, items=2)
        let_pass(1000)  # waiting for a free sandbox
        expiry = asyncio.ensure_future(clock.expired())
        await asyncio.sleep(0)
        act(clock, let_pass)
        for _ in range(3):
            await asyncio.sleep(0)
        return expiry.done()

    return lambda act: asyncio.run(go(act))


def calls(number, seconds):
    def act(clock, let_pass):
        for _ in range(number):
            with clock.waiting():
                let_pass(seconds)

    return act


def test_the_harnesss_own_time_counts(runs_out):
    assert not runs_out(lambda clock, let_pass: let_pass(9))
    assert runs_out(lambda clock, let_pass: let_pass(11))


@pytest.mark.parametrize("latency", [0, 0.2, 600])
def test_calls_are_bounded_by_their_number_whatever_the_providers_speed(runs_out, latency):
    assert not runs_out(calls(140, latency))
    assert runs_out(calls(141, latency))


def test_more_time_brings_no_more_calls(runs_out):
    assert not runs_out(lambda clock, let_pass: clock.extend(5) or let_pass(14))
    assert runs_out(lambda clock, let_pass: clock.extend(5) or calls(141, 0)(clock, let_pass))
