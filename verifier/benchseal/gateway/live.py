"""Get a call answered: wait for the cache, a slot and the budget, then send, and try again if that can help."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson
from yarl import URL

from benchseal.base.console import say
from benchseal.errors import UsageError
from benchseal.gateway.caching.breakpoints import Breakpoints
from benchseal.gateway.caching.leaders import Leaders
from benchseal.gateway.call_limits import CallLimits
from benchseal.gateway.calls import CHAT, RESPONSES, Call, Json, OutageError, Reply
from benchseal.gateway.gateway import Gateway, Transport
from benchseal.gateway.ledger import BudgetError, Ledger
from benchseal.gateway.providers import anthropic
from benchseal.gateway.providers.dialects import Outgoing, outgoing
from benchseal.gateway.providers.faults import Fatal, Refusal, Retryable, find_fault, pause
from benchseal.gateway.providers.mock import mock_reply
from benchseal.gateway.providers.network import GivenUp, Network, Response
from benchseal.gateway.providers.prices import Prices, Tokens
from benchseal.gateway.providers.provider import Provider
from benchseal.gateway.providers.replies import bill_in, flaw_in, quiet_problem, stated_cost, tokens_in
from benchseal.gateway.record import usage_in
from benchseal.gateway.routes import CHAT_ROUTES
from benchseal.gateway.services import Service, ServiceRequest, relay
from benchseal.gateway.slots import Slots
from benchseal.gateway.usage import Usage

_MALFORMED = (AttributeError, LookupError, TypeError, ValueError)
_MOST_GIVEN_UP = 3  # tries of one call; each has taken the whole time limit or a reply's whole size
_MOST_MALFORMED = 3  # tries of one call on which the model fails; each is billed


def live_gateway(limits: CallLimits, earlier: Sequence[Path] = (), ledger: Ledger | None = None) -> Gateway:
    """One for a whole run, so that its limits hold over all attempts. `earlier` records count as spent."""
    return Gateway(Live(limits, ledger or Ledger.after(limits.budget, earlier)), usage_in(earlier))


class Live(Transport):
    def __init__(self, limits: CallLimits, ledger: Ledger | None = None) -> None:
        self._prices = Prices(limits.prices)
        self._tries = limits.retries + 1
        self._budget = ledger or Ledger(limits.budget)
        self._slots = Slots(limits.concurrency)
        self._leaders, self._breakpoints = Leaders(), Breakpoints()
        self._network = Network(limits.call_timeout, limits.concurrency)
        self._warned_at = 0.0

    async def close(self) -> None:
        await self._network.close()

    def check(self, *providers: Provider) -> None:
        for provider in providers:
            provider.require_key()
            if self._budget.cap is not None and self._prices.cost(provider, Tokens(1, 0)) is None:
                raise UsageError(
                    f"--budget needs the price of {provider.model}, which is unknown. Give --prices FILE with dollars "
                    f'per million tokens, such as: "{provider.model}": {{input: 0.4, cached_input: 0.1, output: 1.6}}\n'
                    f'If it runs on your own machine and costs nothing, write: "{provider.model}": {{input: 0}}'
                )

    async def relay(self, gateway: Gateway, call: Call, service: Service, request: ServiceRequest) -> Reply:
        reply = await relay(self._network, service, request, self._tries)
        if isinstance(reply, Fatal):
            raise gateway.stop(reply.cause)
        return reply

    async def send(self, gateway: Gateway, call: Call, provider: Provider) -> Reply:
        try:
            if provider.backend == "mock":
                return self._account(gateway, call, provider, mock_reply(call))
            out = await outgoing(call, provider, self._breakpoints, capped=self._budget.cap is not None)
        except _MALFORMED as error:
            return Reply.error(400, "invalid_request_error", f"The request is malformed: {error!r}", "rejected")
        async with self._leaders.turn(out.prefixes) as leads:
            try:
                return await self._persist(gateway, call, provider, out, leads)
            except BudgetError as error:
                raise gateway.stop(str(error)) from None

    async def _persist(self, gateway: Gateway, call: Call, provider: Provider, out: Outgoing, leads: bool) -> Reply:
        first_sent, cause, given_up, malformed = None, "", 0, 0
        for tries in range(1, self._tries + 1):
            async with self._slots.taken(urgent=leads or tries > 1):
                sent = time.monotonic()
                first_sent = first_sent or sent
                result = await self._try_once(gateway, call, provider, out)
                if isinstance(result, Retryable) and result.by_model:
                    malformed += 1
                    if malformed == _MOST_MALFORMED or tries == self._tries:
                        nothing = CHAT_ROUTES.get(call.route, CHAT_ROUTES[CHAT]).reply(
                            provider.model, "", 0, 0, "failed"
                        )
                        result = Reply(200, nothing, problem="malformed")
                if isinstance(result, Reply):
                    gateway.answered_at = time.monotonic()
                    self._slots.grow()
                    return replace(result, seconds=gateway.answered_at - sent)
                cause = result.cause
                if result.rate_limited:
                    self._slots.shrink(sent)
                if call.abandoned:
                    raise asyncio.CancelledError
                if (given_up := given_up + isinstance(result, GivenUp)) == _MOST_GIVEN_UP:
                    break
                if tries < self._tries:
                    # In its slot, so that pressure really drops.
                    await self._back_off(provider, result, tries, bool(gateway.answered_at))
        failure = f"{provider.host} failed {tries} times in a row ({cause}). Check it and the base URL."
        is_down = self._tries > 1 and gateway.answered_at < (first_sent or 0)
        raise gateway.stop(failure) if is_down else OutageError(failure)

    async def _back_off(self, provider: Provider, fault: Retryable, tries: int, has_answered: bool) -> None:
        # A server that has never answered, and does not say that it is busy, is more likely set up wrongly.
        seconds = pause(fault, tries, 30 if fault.busy or has_answered else 0.5)
        if seconds > 3 and time.monotonic() - self._warned_at > 10:
            self._warned_at = time.monotonic()
            say(f"{provider.host}: {fault.cause}. Trying again in {seconds:.0f} s (try {tries + 1} of {self._tries}).")
        await asyncio.sleep(seconds)

    async def _try_once(self, gateway: Gateway, call: Call, provider: Provider, out: Outgoing) -> Reply | Retryable:
        is_capped = self._budget.cap is not None
        worst = self._prices.worst_cost(provider, len(out.body), out.most_output_tokens) if is_capped else 0.0
        if worst is None:
            raise BudgetError(f"--budget needs the `output` price of {provider.model}. Add it to the file of --prices.")
        async with self._budget.room_for(worst):
            if gateway.stop_reason:
                raise OutageError(gateway.stop_reason)
            call.in_flight, response, result = True, None, None
            try:
                response = await self._network.exchange("POST", URL(out.url), out.headers, out.body, provider.key)
                result = response if isinstance(response, Retryable) else self._read(gateway, call, provider, response)
                return result
            finally:
                call.in_flight = False
                self._charge(
                    gateway, call, provider, response, result.usage if isinstance(result, Reply) else Usage(), worst
                )

    def _charge(
        self,
        gateway: Gateway,
        call: Call,
        provider: Provider,
        response: Response | Retryable | None,
        carried: Usage,
        worst: float,
    ) -> None:
        """Count a try, however it ended. `carried` is the usage that goes on record with its reply."""
        wasted = Usage()
        if isinstance(response, Response):
            may_be_billed = response.status == 200
            if not carried.requests and (tokens := tokens_in(bill := bill_in(response.content))):
                wasted = self._prices.usage(provider, tokens, stated_cost(bill))
                gateway.usage += wasted
        else:
            may_be_billed = response is None or isinstance(response, GivenUp)  # we stopped waiting for it
        cost = (carried + wasted).cost_usd
        is_unknown = cost is None or carried.estimated_tokens
        assumed = max(worst - (cost or 0.0), 0.0) if is_unknown and may_be_billed else 0.0
        self._budget.add(carried + wasted, assumed)
        if wasted.requests or assumed:
            call.charge(wasted, assumed)

    def _read(self, gateway: Gateway, call: Call, provider: Provider, response: Response) -> Reply | Retryable:
        body: Any
        try:
            body = orjson.loads(response.content)
        except orjson.JSONDecodeError:
            body = None
        match find_fault(
            call, response.status, response.headers, body, response.content[:1000].decode(errors="replace")
        ):
            case Retryable() as fault:
                return fault
            case Fatal(cause):
                advice = f" {provider.key_advice}" if "API key" in cause else ""
                raise gateway.stop(f"{provider.host} {cause}.{advice}")
            case Refusal(status, message, problem, objection):
                code = {"too_long": "context_length_exceeded", "filtered": "content_filter"}.get(problem)
                reply = Reply.error(status, code or "invalid_request_error", message, problem)
                return replace(reply, objection=objection and f"{provider.host} {objection}.")
        try:
            body = anthropic.to_chat_completion(body) if (call.route, provider.backend) == (CHAT, "anthropic") else body
        except _MALFORMED:
            body = None
        flaw = flaw_in(call.route, body)
        if flaw:
            return Retryable(flaw)
        if call.route == RESPONSES and body.get("instructions"):
            body["instructions"] = None  # an echo, which would put a whole conversation on record with each reply
        return self._account(gateway, call, provider, body)

    def _account(self, gateway: Gateway, call: Call, provider: Provider, body: Json) -> Reply:
        tokens, prices = tokens_in(body), self._prices
        usage = prices.usage(provider, tokens, stated_cost(body)) if tokens else prices.unstated(provider, call)
        gateway.usage += usage
        return Reply(200, body, usage, quiet_problem(call, body, tokens))
