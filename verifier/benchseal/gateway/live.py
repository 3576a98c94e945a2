"""Get a call answered: wait for the cache, a slot and the budget, then send, and try again if that can help."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from yarl import URL

from benchseal.base.console import say
from benchseal.errors import UsageError
from benchseal.gateway.caching.breakpoints import Breakpoints
from benchseal.gateway.caching.leaders import Leaders
from benchseal.gateway.call_limits import CallLimits
from benchseal.gateway.calls import CHAT, Call, OutageError, Reply, StopError
from benchseal.gateway.gateway import Charge, Gateway, Transport, is_cancelled
from benchseal.gateway.ledger import Ledger
from benchseal.gateway.providers.dialects import Outgoing, outgoing
from benchseal.gateway.providers.faults import Retryable, pause
from benchseal.gateway.providers.mock import mock_reply
from benchseal.gateway.providers.network import GivenUp, Network
from benchseal.gateway.providers.prices import Prices
from benchseal.gateway.providers.provider import Provider
from benchseal.gateway.providers.replies import MALFORMED, read_response
from benchseal.gateway.providers.tokens import Tokens
from benchseal.gateway.routes import CHAT_ROUTES
from benchseal.gateway.services import Service, ServiceRequest, relay
from benchseal.gateway.slots import Slots
from benchseal.gateway.usage import Usage

T = TypeVar("T")

_MOST_GIVEN_UP = 3  # tries of one call; each has taken the whole time limit or a reply's whole size
_MOST_MALFORMED = 3  # tries of one call on which the model fails; each is billed


def live_gateway(limits: CallLimits, earlier: Sequence[Path] = (), ledger: Ledger | None = None) -> Gateway:
    """One for a whole run, so that its limits hold over all attempts. Without a ledger, `earlier` records are spent."""
    return Gateway(Live(limits, ledger or Ledger.after(limits.budget, earlier)))


class Live(Transport):
    def __init__(self, limits: CallLimits, ledger: Ledger | None = None) -> None:
        self._prices = Prices(limits.prices)
        self._tries = limits.retries + 1
        self._ledger = ledger or Ledger(limits.budget)
        self._slots = Slots(limits.concurrency)
        self._leaders, self._breakpoints = Leaders(), Breakpoints()
        self._network = Network(limits.call_timeout, limits.concurrency)
        self._answered_at: dict[Provider, float] = defaultdict(float)
        self._warned_at = 0.0

    @property
    def usage(self) -> Usage:
        return self._ledger.usage

    async def close(self) -> None:
        await self._network.close()

    def check(self, *providers: Provider) -> None:
        for provider in providers:
            provider.require_key()
            if self._ledger.cap is not None and self._prices.cost(provider, Tokens(1, 0)) is None:
                raise UsageError(
                    f"--budget needs the price of {provider.model}, which is unknown. Give --prices FILE with dollars "
                    f'per million tokens, such as: "{provider.model}": {{input: 0.4, cached_input: 0.1, output: 1.6}}\n'
                    f'If it runs on your own machine and costs nothing, write: "{provider.model}": {{input: 0}}'
                )

    async def relay(self, call: Call, service: Service, request: ServiceRequest) -> Reply:
        return await relay(self._network, service, request, self._tries)

    async def send(self, call: Call, provider: Provider, charge: Charge) -> Reply:
        try:
            if provider.backend == "mock":
                body = mock_reply(call)
                self._ledger.add(usage := self._prices.billed(provider, body) or Usage(requests=1, cost_usd=0))
                return Reply(200, body, usage)
            out = await outgoing(call, provider, self._breakpoints, capped=self._ledger.cap is not None)
        except MALFORMED as error:
            return Reply.error(400, "invalid_request_error", f"The request is malformed: {error!r}", "rejected")
        async with self._leaders.turn(out.prefixes) as leads:
            return await self._persist(call, provider, out, leads, charge)

    async def _persist(self, call: Call, provider: Provider, out: Outgoing, leads: bool, charge: Charge) -> Reply:
        first_sent, cause, given_up, malformed = None, "", 0, 0
        for tries in range(1, self._tries + 1):
            async with self._slots.taken(urgent=leads or tries > 1):
                sent = time.monotonic()
                first_sent = first_sent or sent
                result = await self._try_once(call, provider, out, charge)
                if isinstance(result, Retryable) and result.by_model:
                    malformed += 1
                    if malformed == _MOST_MALFORMED or tries == self._tries:
                        route = CHAT_ROUTES.get(call.route, CHAT_ROUTES[CHAT])
                        result = Reply(200, route.reply(provider.model, "", 0, 0, "failed"), problem="malformed")
                if isinstance(result, Reply):
                    self._answered_at[provider] = time.monotonic()
                    self._slots.grow()
                    return replace(result, seconds=time.monotonic() - sent)
                cause = result.cause
                if result.rate_limited:
                    self._slots.shrink(sent)
                if is_cancelled():
                    raise asyncio.CancelledError
                if (given_up := given_up + isinstance(result, GivenUp)) == _MOST_GIVEN_UP:
                    break
                if tries < self._tries:
                    await self._back_off(provider, result, tries)  # in its slot, so that pressure really drops
        is_down = self._tries > 1 and self._answered_at[provider] < (first_sent or 0)
        failure = f"{provider.host} failed {tries} times in a row ({cause}). Check it and the base URL."
        raise (StopError if is_down else OutageError)(failure)

    async def _back_off(self, provider: Provider, fault: Retryable, tries: int) -> None:
        # A server that has never answered, and does not say that it is busy, is more likely set up wrongly.
        seconds = pause(fault, tries, 30 if fault.busy or self._answered_at[provider] else 0.5)
        if seconds > 3 and time.monotonic() - self._warned_at > 10:
            self._warned_at = time.monotonic()
            say(f"{provider.host}: {fault.cause}. Trying again in {seconds:.0f} s (try {tries + 1} of {self._tries}).")
        await asyncio.sleep(seconds)

    async def _try_once(self, call: Call, provider: Provider, out: Outgoing, charge: Charge) -> Reply | Retryable:
        """Sends the call and counts what that cost, however it ends."""
        is_capped = self._ledger.cap is not None
        worst = self._prices.worst_cost(provider, len(out.body), out.most_output_tokens) if is_capped else 0.0
        if worst is None:
            raise StopError(f"--budget needs the `output` price of {provider.model}. Add it to the file of --prices.")
        async with self._ledger.room_for(worst):
            billed, may_be_billed, is_carried = Usage(), True, False
            try:
                exchange = self._network.exchange("POST", URL(out.url), out.headers, out.body, provider.key)
                response = await _outlasting_one_cancellation(exchange)
                if isinstance(response, Retryable):
                    may_be_billed = isinstance(response, GivenUp)
                    return response
                billed, may_be_billed = self._prices.billed(provider, response.json) or billed, response.status == 200
                result = read_response(call, provider, response)
                if isinstance(result, Retryable) or result.status != 200:
                    return result
                billed, is_carried = billed if billed.requests else self._prices.unstated(provider, call), True
                return replace(result, usage=billed)
            finally:
                is_unknown = may_be_billed and (billed.cost_usd is None or billed.estimated_tokens)
                assumed = max(worst - (billed.cost_usd or 0.0), 0.0) if is_unknown else 0.0
                self._ledger.add(billed, assumed)
                if assumed or (billed.requests and not is_carried):
                    charge(Usage() if is_carried else billed, assumed)


async def _outlasting_one_cancellation(exchange: Awaitable[T]) -> T:
    task = asyncio.ensure_future(exchange)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        return await task
