"""A low rate limit only takes longer."""

import asyncio
import json

import pytest

from benchseal.gateway.call_limits import CallLimits
from benchseal.gateway.calls import CHAT, Call
from benchseal.gateway.live import Live
from benchseal.gateway.providers.network import Network, Response
from benchseal.gateway.providers.provider import Provider
from benchseal.gateway.providers.rate_limits import RateLimit, hinted_wait, limit_in
from support.faults import gemini_limit
from support.provider import completion, error

LIMIT = 30_000


class Bucket:
    """An account's tokens, which fill up over a minute. It stands in for the network, on a clock wound by hand."""

    def __init__(self, has_hints):
        self.has_hints, self.now, self.tokens, self.filled_at = has_hints, 0.0, LIMIT, 0.0

    async def exchange(self, method, url, headers, body, secret):
        self.tokens, self.filled_at = min(LIMIT, self.tokens + (self.now - self.filled_at) * LIMIT / 60), self.now
        if (lacking := len(body) // 4 - self.tokens) <= 0:
            self.tokens = -lacking
            await asyncio.sleep(2)
            return Response(200, {}, json.dumps(completion("fine", len(body) // 4)).encode())
        hint = f" Please try again in {lacking * 60 / LIMIT:.3f}s." if self.has_hints else ""
        _, refusal, _ = error(429, "rate_limit_exceeded", f"On tokens per min (TPM): Limit {LIMIT}.{hint}")
        return Response(429, {}, json.dumps(refusal).encode())


@pytest.mark.parametrize(("has_hints", "most"), [(True, 1.2), (False, 1.8)])
def test_every_call_gets_through_and_the_length_is_said_once(monkeypatch, capsys, has_hints, most):
    bucket, sizes = Bucket(has_hints), [26_000, 13_000, 20_000] * 20
    monkeypatch.setattr(Network, "exchange", lambda _, *arguments: bucket.exchange(*arguments))
    monkeypatch.setattr("time.monotonic", lambda: bucket.now)

    async def go():
        live, provider = Live(CallLimits(), questions=len(sizes)), Provider("openai", "m", "http://stand-in/v1")
        texts = [f"{number} ".ljust(4 * size, "x") for number, size in enumerate(sizes)]
        calls = [Call.of_request(CHAT, {"model": "m", "messages": [{"content": text}]}) for text in texts]
        replies = asyncio.gather(*(live.send(call, provider, print) for call in calls))
        while not replies.done():
            for _ in range(4):
                await asyncio.sleep(0)
            bucket.now += 0.5
        return await replies

    assert {reply.status for reply in asyncio.run(go())} == {200}
    assert bucket.now < most * 60 * sum(sizes) / LIMIT
    (said,) = capsys.readouterr().err.splitlines()
    assert "allows 30,000 tokens a minute" in said
    assert "60 questions take about 40 minutes" in said


def test_a_limit_that_never_lifts_ends_the_run_with_that_cause(ask, provider, pauses):
    provider.respond = lambda seen: gemini_limit("GenerateRequestsPerMinutePerProjectPerModel")
    _, line = ask("hello")
    assert "account's limits" in line.gateway.stop_reason
    assert min(pauses) >= 20


@pytest.mark.parametrize(
    ("said", "seconds"),
    [("try again in 1m3.5s.", 63.5), ("try again in 250ms", 0.25), ("retry after 6 seconds", 6), ("no", None)],
)
def test_a_wait_is_read_from_the_error(said, seconds):
    assert hinted_wait({}, said) == seconds


def test_a_limit_is_read_from_the_error_or_a_header():
    assert limit_in("rate limit of 40,000 input tokens per minute", {}) == RateLimit(40_000, True)
    assert limit_in(str(gemini_limit("requestsperminute")).lower(), {}) == RateLimit(15, False)
    assert limit_in("slow down", {"x-ratelimit-limit-tokens": "500"}) == RateLimit(500, True)
