import asyncio
import itertools
import socket
import threading
import time
from email.utils import formatdate

import pytest

from benchseal.gateway.calls import OutageError
from benchseal.gateway.providers.rate_limits import hinted_wait
from benchseal.gateway.slots import Slots
from support.faults import FILTERED, TOKENS_PER_MINUTE, gemini_limit
from support.provider import DROP, completion, error


def then_fine(*faults):
    replies = itertools.chain(faults, itertools.repeat("fine"))
    return lambda seen: next(replies)


@pytest.mark.parametrize(
    "fault",
    [
        DROP,
        error(429, "rate_limit_exceeded"),
        error(500, "server_error"),
        error(529, "overloaded_error"),
        error(408, 408),
        error(402, 402, retry_after=0),
        (502, b"<html>Bad gateway</html>", {}),
        (200, b"<html>Sign in</html>", {}),
        (429, [{"error": {"code": 429, "message": "slow", "status": "RESOURCE_EXHAUSTED"}}], {}),
        {"error": {"code": 502, "message": "upstream failed"}},
        completion("half", finish_reason="error"),
        {"choices": []},
    ],
)
def test_a_passing_fault_is_tried_again(ask, provider, pauses, fault):
    provider.respond = then_fine(*[fault] * 10)
    (reply,), line = ask("hello")
    assert reply.body["choices"][0]["message"]["content"] == "fine"
    billed = 10 if isinstance(fault, dict) and "usage" in fault else 0
    assert (line.failure, line.gateway.usage.requests) == (None, 1 + billed)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (error(401, "invalid_api_key"), "API key"),
        ((400, [{"error": {"code": 400, "message": "API key not valid."}}], {}), "API key"),
        (error(403, "permission_error"), "API key"),
        (error(429, "insufficient_quota"), "quota"),
        (error(429, "project_spend_limit_exceeded"), "quota"),
        ((429, {"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}, {}), "quota"),
        (error(400, "invalid_request_error", "Your credit balance is too low"), "credit"),
        (error(402, 402), "credit"),
        (error(404, "model_not_found"), "no such model"),
        ((307, b"", {"location": "/elsewhere"}), "base URL"),
        (error(429, "rate_limit_exceeded", retry_after=3600), "wait of 3,600 s"),
        (error(429, "rate_limit_exceeded", TOKENS_PER_MINUTE), "can never pass"),
        (error(413, "rate_limit_exceeded", "On tokens per minute (TPM): Limit 6000, Requested 9,100"), "never pass"),
        (error(429, "rate_limit_exceeded", "On requests per day (RPD): Limit 200. Try again in 7s."), "for the day"),
        (gemini_limit("GenerateRequestsPerDayPerProjectPerModel-FreeTier"), "quota for the day"),
    ],
)
def test_a_fatal_fault_stops_everything_at_once(ask, provider, fault, cause):
    provider.respond = lambda seen: fault
    replies, line = ask("one", "two", "three", concurrency=1)
    assert all(isinstance(reply, OutageError) for reply in replies)
    assert cause in line.failure
    assert len(provider.seen) == 1


@pytest.mark.parametrize(
    ("fault", "status", "problem"),
    [
        (error(400, "context_length_exceeded"), 400, "too_long"),
        (error(400, "exceed_context_size_error"), 400, "too_long"),
        ((400, {"object": "error", "message": "This model's maximum context length is 4096"}, {}), 400, "too_long"),
        (error(400, "api_error", "the prompt is longer than the context length"), 400, "too_long"),
        (error(400, "api_error", "the input length exceeds the context length"), 400, "too_long"),
        (error(400, "invalid_argument", "This model's maximum prompt length is 131072"), 400, "too_long"),
        (error(400, "validation", "Input is too long for requested model."), 400, "too_long"),
        (
            (400, {"error": {"message": "Error", "metadata": {"raw": "prompt is too long"}}}, {}),
            400,
            "too_long",
        ),
        (error(400, "content_filter"), 400, "filtered"),
        (error(403, 403, "Your input was flagged"), 403, "filtered"),
        (error(400, "invalid_value"), 400, "rejected"),
        (completion(None, 3000, finish_reason="content_filter"), 200, "filtered"),
        (completion("", 3000, finish_reason="length"), 200, "cut_off"),
        (completion("sure", prompt_tokens=512), 200, "truncated"),
        (completion("sure", prompt_tokens=2100), 200, None),
    ],
)
def test_a_fault_of_the_request_goes_back_to_the_harness(ask, provider, fault, status, problem):
    provider.respond = lambda seen: fault
    (reply,), line = ask("several words " * 1000)
    assert (reply.status, reply.problem, line.failure, len(provider.seen)) == (status, problem, None, 1)


def test_retries_are_bounded_and_honour_hints(ask, provider, pauses):
    provider.respond = lambda seen: error(503, "busy", retry_after_ms=7000, retry_after=1)
    (reply,), line = ask("hello")
    assert isinstance(reply, OutageError)
    assert "12 times" in line.failure
    assert len(provider.seen) == 12
    assert 7 <= min(pauses) < max(pauses) <= 30


def test_a_hint_may_be_a_date_or_nonsense():
    assert hinted_wait({"retry-after": formatdate(time.time() + 1000, usegmt=True)}) == pytest.approx(1000, abs=100)
    assert hinted_wait({"retry-after": "soon", "retry-after-ms": "nan"}) is None


def test_a_server_that_is_not_there_is_named(ask, monkeypatch, pauses):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("HG_AGENT_BASE_URL", f"http://{host}/v1")
        _, line = ask("hello")
    assert host in line.gateway.stop_reason
    assert sum(pauses) < 6


def test_concurrency_is_capped(ask, provider):
    together = threading.Barrier(4, timeout=30)
    provider.respond = lambda seen: str(together.wait())
    ask(*map(str, range(12)), concurrency=4)
    overlaps = [sum(other.started <= seen.started < other.ended for other in provider.seen) for seen in provider.seen]
    assert max(overlaps) == 4


def test_slots_shrink_once_for_one_overload_and_grow_back():
    async def width(slots):
        inside, release = [], asyncio.Event()

        async def hold():
            async with slots.taken(urgent=False):
                inside.append(1)
                await release.wait()

        holders = asyncio.gather(*(hold() for _ in range(20)))
        await asyncio.sleep(0)
        taken = len(inside)
        release.set()
        await holders
        return taken

    slots, sent = Slots(10), time.monotonic()
    for _ in range(5):
        slots.shrink(sent)
    assert asyncio.run(width(slots)) == 7
    for _ in range(100):
        slots.grow()
    assert asyncio.run(width(slots)) == 10


@pytest.mark.parametrize("name", FILTERED)
def test_each_providers_filter_is_one_failed_call_in_one_form(ask, provider, name):
    provider.respond = lambda seen: FILTERED[name]
    (reply,), _ = ask("hello")
    assert (reply.problem, reply.objection, len(provider.seen)) == ("filtered", None, 1)
    if reply.status == 200:
        assert reply.body["choices"][0]["message"]["content"] is None
    else:
        assert reply.body["error"]["code"] == "content_filter"
