"""One attempt's client of the gateway: what it may call, and its own record."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from math import inf

from benchseal.gateway.access import Access
from benchseal.gateway.calls import CHAT, REFUSED, Call, Json, OutageError, Reply
from benchseal.gateway.clock import Clock
from benchseal.gateway.gateway import Gateway, is_cancelled
from benchseal.gateway.hang_ups import HangUps
from benchseal.gateway.injection import InjectedFault
from benchseal.gateway.proof import FailedCalls, Failure, Proof
from benchseal.gateway.providers.provider import Provider
from benchseal.gateway.questions import Purpose, QuestionTally
from benchseal.gateway.record import Origin, Phase, Record
from benchseal.gateway.routes import CHAT_ROUTES
from benchseal.gateway.services import Service, ServiceRequest
from benchseal.gateway.shared_text import SharedText

_GRACE_SECONDS = 10

Answered = tuple[Reply, Origin | None]


class Client:
    def __init__(
        self, gateway: Gateway, access: Access, record: Record, phase: Phase = "answer", proof: Proof | None = None
    ) -> None:
        """Judges and replays have no `proof`, since they decide nothing about a harness's failures."""
        self.gateway, self.access, self.record, self.proof = gateway, access, record, proof
        self.failed_calls = FailedCalls()
        self.by_question = QuestionTally()
        self.phase = phase
        self.clock = Clock(inf)
        self.fault: InjectedFault | None = None
        self.received: list[Call] | None = None  # give it a list, and each model call is added as it comes in
        self.first_call: Future[None] = Future()
        self.failure: str | None = None
        self._failed = asyncio.Event()
        self._closed = False
        self._hang_ups = HangUps()
        self._open: dict[object, tuple[Call, asyncio.Task[Reply]]] = {}

    def ask(
        self,
        route: str,
        request: Json,
        headers: dict[str, str] | None = None,
        purpose: Purpose = None,
        shared: SharedText | None = None,
    ) -> Awaitable[Reply]:
        """Identical requests share one reply, whether it is on record or on its way.

        `shared` is a text that was taken out of the request.
        """
        served = (self.access.chat, self.access.memory) if route in CHAT_ROUTES else (self.access.embedding,)
        by_name = {each.model: each for each in served if each}
        if not (isinstance(request.get("model"), str) and (provider := by_name.get(request["model"]))):
            allowed = (
                f"only {' and '.join(by_name)}" if by_name else "no model there (see --model and --embedding-model)"
            )
            return self.refuse(
                403, f"The model {str(request.get('model'))[:80]} is not allowed at {route}: this run allows {allowed}."
            )
        if forbidden := CHAT_ROUTES.get(route, CHAT_ROUTES[CHAT]).forbidden(request):
            reason = "a harness gets the run's model and nothing else"
            return self.refuse(403, f"'{forbidden[:80]}' is not allowed: {reason}.")
        call = Call.of_request(route, request, headers, provider is self.access.memory, shared)
        self._hang_ups.asked()
        if not self.first_call.done():
            self.first_call.set_result(None)
        if self.received is not None:
            self.received.append(call)
        if self.fault and (injected := self.fault.reply_to(call, provider.model)):
            return self._answer(call, object(), partial(_at_once, injected))
        if self.phase == "answer":
            self.by_question.add_model_call(purpose, call.sha256)
        return self._answer(call, call.sha256, partial(self._reuse_or_send, call, provider), self.record.find(call))

    async def _reuse_or_send(self, call: Call, provider: Provider) -> Answered:
        if not (reused := self.record.take_reusable(call, provider.server)):
            asked, charge = time.time(), partial(self.record.add_charge, call, self.phase)
            reply = await self.gateway.unless_stopped(lambda transport: transport.send(call, provider, charge))
            return reply, Origin(
                backend=provider.backend, server=provider.server, seconds=reply.seconds, waited=(asked, time.time())
            )
        reply, origin = reused
        # A harness times its own recalls and answers, and they must not look faster for being free.
        seconds = (origin.seconds or 0) if self.phase == "answer" and self.record.is_kept else 0
        await asyncio.sleep(seconds)
        return replace(reply, seconds=seconds), origin

    def relay(self, service: Service, request: ServiceRequest, purpose: Purpose = None) -> Awaitable[Reply]:
        """A store has state, so its calls are recorded but always made."""
        call = Call.of_bytes(f"services/{service.name} {request.method} {request.target}", request.body)

        async def relayed() -> Answered:
            is_answering = self.phase == "answer"
            reply = await self.gateway.unless_stopped(lambda transport: transport.relay(call, service, request))
            if is_answering:
                self.by_question.add_store_call(purpose, reply.seconds)
            return reply, None

        return self._answer(call, object(), relayed)

    def refuse(self, status: int, message: str) -> Awaitable[Reply]:
        call = Call.of_bytes(REFUSED, message.encode())
        refusal = Reply.error(status, "not_allowed", message, "not_allowed")
        return self._answer(call, call.sha256, partial(_at_once, refusal), self.record.find(call))

    def fail(self, reason: str) -> None:
        self.failure = self.failure or reason
        self._failed.set()

    async def stay_open(self) -> None:
        """Returns once the attempt can no longer be measured. However this ends, nothing is sent afterwards."""
        waits = [asyncio.ensure_future(event.wait()) for event in (self._failed, self.gateway.stopped)]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()
            self._closed = True
            self.drop_waiting()
        self.fail(self.gateway.stop_reason or "")

    def drop_waiting(self) -> None:
        """Nobody waits for the open calls any more, so those that have not gone out never will."""
        for call, task in self._open.values():
            if call.role != "other":
                self.failed_calls.add(Failure(call.role, "unanswered"))
            if not task.cancelling():
                task.cancel()

    async def close(self, grace: float = _GRACE_SECONDS) -> None:
        """Send nothing more. Calls that are already being paid for get a moment to be recorded."""
        self._closed = True
        self.drop_waiting()
        if self.proof and (doubt := self._hang_ups.doubt()):
            self.fail(doubt)
        tasks = [task for _, task in self._open.values()]
        try:
            if tasks:
                await asyncio.wait(tasks, timeout=grace)
        finally:
            for task in tasks:
                task.cancel()
            self.record.close()

    async def _answer(
        self, call: Call, key: object, send: Callable[[], Awaitable[Answered]], recorded: Reply | None = None
    ) -> Reply:
        if recorded:
            self._hang_ups.answered(key)
            return recorded
        if self._closed or self.failure:
            raise OutageError(self.failure or "The attempt is over.")
        if key not in self._open:
            self._open[key] = call, asyncio.ensure_future(self._send_and_record(call, send))
            self._open[key][1].add_done_callback(lambda task: self._forget(key, task))
        (_, task), asked = self._open[key], time.monotonic()
        try:
            reply = await asyncio.shield(task)
        except asyncio.CancelledError:
            if call.role != "other" and not (task.cancelling() or self.clock.excess or self.clock.left <= 0):
                self._hang_ups.hung_up(key, time.monotonic() - asked)
            raise
        self._hang_ups.answered(key)
        return reply

    async def _send_and_record(self, call: Call, send: Callable[[], Awaitable[Answered]]) -> Reply:
        phase, clock = self.phase, self.clock
        try:
            with clock.waiting():
                reply, origin = await send()
                reply = replace(reply, for_memory=call.role == "memory")
            if reply.objection and self.proof:
                raise (OutageError if self.proof.has_served(call.role) else self.gateway.stop)(reply.objection)
        except Exception as error:
            reason = (
                str(error)
                if isinstance(error, OutageError)
                else f"The gateway failed with {error!r}. Please report it."
            )
            if self.gateway.stop_reason or not is_cancelled():
                self.fail(reason)
            raise OutageError(reason) from error
        try:
            self.record.add(call, reply, phase, origin)
        except OSError as error:
            reason = f"The record of calls cannot be written: {error.strerror}. Free some space."
            self.fail(reason)
            raise self.gateway.stop(reason) from error
        if self.proof:
            self.proof.add(call.route, reply, self.failed_calls, call.sha256, bool(origin and origin.reused))
            if hopeless := self.proof.reason_to_stop(call.role):
                self.gateway.stop(hopeless)
            if reply.problem == "truncated":  # no later call can lift that doubt, so the rest would be paid in vain
                self.fail(str(Failure(call.role, "truncated")))
                if not self.proof.has_served(call.role):
                    self.gateway.stop(str(self.failure))
        return reply

    def _forget(self, key: object, task: asyncio.Task[Reply]) -> None:
        del self._open[key]
        if not task.cancelled():
            task.exception()  # already kept as `failure`


async def _at_once(reply: Reply) -> Answered:
    return reply, None
