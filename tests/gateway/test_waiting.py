"""A call's limits on time and size."""

import asyncio
import threading

import pytest

from benchseal import limits
from benchseal.gateway.calls import OutageError
from benchseal.gateway.deadlines import Deadlines


def test_a_hung_provider_is_named_and_given_up(ask, provider, pauses, capsys):
    released = threading.Event()
    provider.respond = lambda seen: released.wait(30) and "late"
    (reply,), line = ask("hello", call_timeout=0.2)
    released.set()
    assert isinstance(reply, OutageError)
    assert "failed 3 times in a row (no reply within 0.2 s; raise --call-timeout" in line.gateway.stop_reason
    assert f"127.0.0.1:{provider.server_port} has sent no reply for" in capsys.readouterr().err


def test_a_reply_past_its_size_limit_is_an_outage(ask, provider, pauses, monkeypatch):
    monkeypatch.setattr(limits, "REPLY_BYTES", 2048)
    provider.respond = lambda seen: "x" * (5000 if "long" in seen.text else 1000)
    (long, short), _ = ask("long", "short")
    assert (type(long), short.status) == (OutageError, 200)
    assert "a reply of over 2 kB" in str(long)


def timed_out(calls, concurrency):
    """The calls, given as (host, start, end), that a limit of 10 s ends. The loop's clock is wound by hand."""

    async def go():
        now, deadlines = 0, Deadlines(10, concurrency)
        asyncio.get_running_loop().time = lambda: now

        async def call(host, start, end):
            await asyncio.sleep(start)
            async with deadlines.waiting_for(host):
                await asyncio.sleep(end - start)

        results = asyncio.gather(*(call(*each) for each in calls), return_exceptions=True)
        while not results.done():
            for _ in range(5):
                await asyncio.sleep(0)
            now += 1
        return [number for number, result in enumerate(await results) if isinstance(result, TimeoutError)]

    return asyncio.run(go())


@pytest.mark.parametrize("order", [range(1, 9), range(8, 0, -1)])
def test_the_queue_of_a_one_slot_server_does_not_count(order):
    assert timed_out([("a", 0, 8 * turn) for turn in order], concurrency=8) == []


def test_other_replies_do_not_keep_a_lost_call_waiting_for_ever():
    assert timed_out([("a", 0, 99), *(("a", start, start + 3) for start in range(1, 99, 4))], concurrency=2) == [0]
    assert timed_out([("a", 0, 15), ("b", 0, 8)], concurrency=2) == [0]
