"""Get a call answered: wait for the cache, a slot and the budget, then send, and try again if that can help."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import TypeVar

from yarl import URL

from benchseal.base.console import say_once
from benchseal.errors import UsageError
from benchseal.gateway.caching.breakpoints import Breakpoints
from benchseal.gateway.caching.leaders import Leaders
from benchseal.gateway.call_limits import CallLimits
from benchseal.gateway.calls import Call, Reply, StopError
from benchseal.gateway.gateway import Charge, Transport, is_cancelled
from benchseal.gateway.ledger import Ledger
from benchseal.gateway.providers.dialects import Outgoing, outgoing
from benchseal.gateway.providers.faults import Retryable
from benchseal.gateway.providers.mock import mock_reply
from benchseal.gateway.providers.network import GivenUp, Network
from benchseal.gateway.providers.prices import Prices
from benchseal.gateway.providers.provider import Provider
from benchseal.gateway.providers.replies import MALFORMED, read_response
from benchseal.gateway.providers.served_model import ServedModel
from benchseal.gateway.providers.tokens import Tokens, tokens_in
from benchseal.gateway.services import Service, ServiceRequest, Stores
from benchseal.gateway.slots import Slots
from benchseal.gateway.tries import Retries, Tries
from benchseal.gateway.usage import Usage

T = TypeVar("T")

_NOTHING = Usage()
_FLEX_SECONDS = 900  # that a call at that tier may wait in the provider's queue


class _RewriteError(Exception):
    """Gives up a call's turn without its prefix counting as cached."""


class Live(Transport):
    def __init__(self, limits: CallLimits, ledger: Ledger | None = None, questions: int = 0) -> None:
        """One for a whole run, so that its limits hold over all attempts. A `ledger` replaces the limits' budget.

        With the number of `questions` still to answer, it can say how long they take under a low rate limit.
        """
        self._prices = Prices(limits.prices)
        self._retries = Retries(limits.retries + 1, questions)
        self._ledger = ledger or Ledger(limits.budget)
        self._slots = Slots(limits.concurrency)
        self._leaders, self._breakpoints = Leaders(), Breakpoints()
        self._network = Network(
            limits.call_timeout, limits.concurrency, usual_wait=_FLEX_SECONDS if limits.service_tier else 0
        )
        self._stores = Stores(limits)
        self._models = cache(partial(self._prices.served, tier=limits.service_tier))
        self._preload_price = cache(self._prices.preload)
        self._tier = limits.service_tier

    @property
    def usage(self) -> Usage:
        return self._ledger.usage

    async def close(self) -> None:
        await self._network.close()
        await self._stores.close()

    def check(self, *providers: Provider) -> None:
        for provider in providers:
            provider.require_key()
            if self._tier and not (self._models(provider).asked_tier or provider.is_offline):
                say_once(f"{provider.model} has no {self._tier} tier, so it is called at its usual price.")
            if self._ledger.cap is not None and self._prices.cost(self._models(provider), Tokens(1, 0)) is None:
                raise UsageError(
                    f"--budget needs the price of {provider.model}, which is unknown. Give --prices FILE with dollars "
                    f'per million tokens, such as: "{provider.model}": {{input: 0.4, cached_input: 0.1, output: 1.6}}\n'
                    f'If it runs on your own machine and costs nothing, write: "{provider.model}": {{input: 0}}'
                )

    async def relay(self, call: Call, service: Service, request: ServiceRequest) -> Reply:
        return await self._stores.relay(service, request)

    async def send(self, call: Call, provider: Provider, charge: Charge) -> Reply:
        """A request is written anew if the model turns out to have other habits than it was written for."""
        self._preload_price(model := self._models(provider))
        while True:
            habits = model.habits
            try:
                if provider.is_offline:
                    body = mock_reply(call, provider.backend)
                    self._ledger.add(usage := self._prices.usage(model, tokens_in(body) or Tokens(0, 0)))
                    return Reply(200, body, usage)
                out = await outgoing(call, model, self._breakpoints, capped=self._ledger.cap is not None)
            except MALFORMED as error:
                return Reply.error(400, "invalid_request_error", f"The request is malformed: {error!r}", "rejected")
            with suppress(_RewriteError):
                async with self._leaders.turn(out.prefixes) as leads, self._slots.taken(urgent=leads) as give_way:
                    if model.habits != habits:
                        raise _RewriteError
                    reply = await self._persist(call, model, out, charge, give_way)
                    model.learn_from_refusal(reply)
                    if reply.problem == "rejected" and model.habits != habits and not is_cancelled():
                        raise _RewriteError
                    return reply

    async def _persist(
        self, call: Call, model: ServedModel, out: Outgoing, charge: Charge, give_way: Callable[[], Awaitable[None]]
    ) -> Reply:
        tries = Tries(self._retries, call, model, out.most_output_tokens)
        while True:
            sent = time.monotonic()
            result = await self._try_once(call, model, out, charge)
            if isinstance(result, Retryable):
                result = tries.after(result, sent) or result
            if isinstance(result, Reply):
                model.answered_at = time.monotonic()
                self._slots.grow()
                return replace(result, seconds=model.answered_at - sent)
            if result.rate_limited and not tries.is_flex_busy(result):
                self._slots.shrink(sent)
            if is_cancelled():
                raise asyncio.CancelledError
            await asyncio.sleep(tries.pause_after(result))  # in its slot, so that pressure really drops
            await give_way()

    async def _try_once(self, call: Call, model: ServedModel, out: Outgoing, charge: Charge) -> Reply | Retryable:
        """Sends the call and counts what that cost, however it ends."""
        provider, is_capped = model.provider, self._ledger.cap is not None
        worst = self._prices.worst_cost(model, len(out.body), out.most_output_tokens) if is_capped else 0.0
        if worst is None:
            raise StopError(f"--budget needs the `output` price of {provider.model}. Add it to the file of --prices.")
        async with self._ledger.room_for(worst):
            billed, may_be_billed, is_carried = _NOTHING, True, False
            try:
                exchange = self._network.exchange("POST", URL(out.url), out.headers, out.body, provider.key)
                response = await _outlasting_one_cancellation(exchange)
                if isinstance(response, Retryable):
                    may_be_billed = isinstance(response, GivenUp)
                    return response
                model.learn_from_body(response.json)
                billed = self._prices.usage(model, response.tokens) if response.tokens else billed
                may_be_billed = response.status == 200
                result = read_response(call, provider, response)
                if isinstance(result, Retryable) or result.status != 200:
                    return result
                billed, is_carried = billed if billed.requests else self._prices.unstated(model, call), True
                return replace(result, usage=billed)
            finally:
                is_unknown = may_be_billed and (billed.cost_usd is None or billed.estimated_tokens)
                assumed = max(worst - (billed.cost_usd or 0.0), 0.0) if is_unknown else 0.0
                self._ledger.add(billed, assumed)
                if assumed or (billed.requests and not is_carried):
                    charge(_NOTHING if is_carried else billed, assumed)


async def _outlasting_one_cancellation(exchange: Awaitable[T]) -> T:
    task = asyncio.ensure_future(exchange)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        return await task
