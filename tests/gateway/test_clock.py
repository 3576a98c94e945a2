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
    monkeypatch.setattr(clock_module, "asyncio", SimpleNamespace(sleep=lambda seconds: asyncio.sleep(0)))

    def let_pass(seconds):
        now.seconds += seconds

    async def go(act):
        clock = Clock(10)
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
                clock.charge(seconds)

    return act


def test_the_harnesss_own_time_counts(runs_out):
    assert not runs_out(lambda clock, let_pass: let_pass(9))
    assert runs_out(lambda clock, let_pass: let_pass(11))


def test_waiting_on_the_gateway_does_not(runs_out):
    assert not runs_out(calls(5, seconds=600))


def test_an_endless_loop_of_calls_still_ends(runs_out):
    assert runs_out(calls(60, seconds=0.2))
