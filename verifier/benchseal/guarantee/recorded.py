"""A memory in its sandbox, whose every operation goes into the history."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchseal import limits
from benchseal.base.concurrency import within
from benchseal.errors import BenchsealError
from benchseal.execution.memory import operations
from benchseal.execution.memory.operations import OWN_FOLDER, Reply
from benchseal.execution.memory.process import MemoryProcess, running_memory
from benchseal.execution.sandboxes.watching import Log
from benchseal.gateway.client import Client
from benchseal.gateway.server import Server
from benchseal.guarantee.history import Abilities, Event, Fact, Fault, Operation, values_in
from benchseal.guarantee.model_calls import ModelCalls, until
from benchseal.guarantee.scan import files_in, places_of
from benchseal.model import Session, Turn
from benchseal.running.runner import Runner

_HITS = 10
_HIT_CHARACTERS = 400  # of a longer hit, the history keeps only the invented values
_STARTS_ARE_SLOWER = 5  # a start may import large packages and wait for servers
_SECONDS_FOR_A_LATE_CALL = 0.5


class CutShortError(Exception):
    """The memory did something after which its scenario cannot go on."""


class OurFailureError(BenchsealError):
    """benchseal's own code failed in the sandbox, which says nothing about the memory."""


@dataclass(frozen=True)
class NewSession:
    """What one `retain` is given."""

    user: str
    id: str
    date: str
    facts: tuple[Fact, ...]

    def with_only(self, facts: Iterable[Fact]) -> "NewSession":
        return replace(self, facts=tuple(facts))

    def operation(self) -> operations.Retain:
        turns = (Turn(f"{self.id}:{number}", "user", fact.text, None) for number, fact in enumerate(self.facts, 1))
        return operations.Retain(Session(self.id, self.date, tuple(turns)), self.user)


@dataclass(frozen=True)
class Surroundings:
    """What all scenarios of a run share."""

    runner: Runner
    record: Callable[[Event], None]
    seconds: float  # for each operation
    is_dry_run: bool = False


class RecordedMemory:
    """An operation that hangs or ends the process raises `CutShortError`, as does a failure that is not allowed."""

    def __init__(self, surroundings: Surroundings, scenario: str, scope: str, state: Path) -> None:
        self._surroundings, self.scenario, self.scope, self._state = surroundings, scenario, scope, state
        self.abilities = Abilities()
        self.may_forget_users = False
        self.outlives_its_process = False
        self.recall_failure: str | None = None
        self.written: list[NewSession] = []
        self.log = Log(limits.LOG_BYTES)
        self.events: list[Event] = []
        self._values: list[str] = []  # of every fact that it was given
        self._process: MemoryProcess | None = None
        self._running = AsyncExitStack()

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.alive

    @asynccontextmanager
    async def connected(self, client: Client) -> AsyncIterator[None]:
        """Whatever is started inside the block reaches models and stores through that client, and ends with it."""
        async with Server(client) as self._server, self._running:
            self._client, self.calls = client, ModelCalls(client)
            try:
                yield
            finally:
                self._process = None

    async def start(self) -> None:
        context, access = self._surroundings.runner.context, self._client.access
        place: dict[str, Any] = {"state": self._state, "scope": self.scope, "log": self.log}
        process = running_memory(context.harness, context.sandbox, self._server, self._client.clock, **place)
        self._process = await self._running.enter_async_context(process)
        reply = await self._process.send(operations.Open(), self._surroundings.seconds * _STARTS_ARE_SLOWER)
        if self.events:  # it has started before, so only the state that it left can be to blame
            reply = replace(reply, ours=False)
        offers = self._process.description
        abilities = Abilities(
            users={"retain", "recall"} <= offers.with_user,
            **{name: name in offers.methods for name in ("wait_ready", "forget_user", "forget_session", "cleanup")},
            concurrent=offers.concurrent,
            remote=bool(access.services),
            models=bool(access.providers),
            store_version=offers.store_version,
        )
        self._finish("start", reply, abilities=None if reply.cause else abilities)
        self.abilities = abilities
        self.outlives_its_process |= abilities.remote

    async def stop(self) -> None:
        """A failure to close is on record, and the scenario goes on with the files as they were left."""
        assert self._process
        reply = await self._process.stop(self._surroundings.seconds)
        await self._running.aclose()
        self._record_reply("stop", reply)

    async def kill(self) -> None:
        await self._running.aclose()
        self.record("kill")

    async def scan(self) -> None:
        files = [path for path in files_in(self._state) if not path.is_relative_to(self._state / OWN_FOLDER)]
        places = await asyncio.to_thread(lambda: tuple(places_of(self._values, self._state, files)))
        self.outlives_its_process |= bool(files)
        self.record("scan", files=len(files), places=places)

    async def retain(self, session: NewSession, *, may_fail: bool, simultaneous: bool = False) -> None:
        self._finish("retain", await self._store(session), may_fail, simultaneous=simultaneous, **_fields_of(session))

    async def write_during(self, fault: Fault, session: NewSession) -> bool:
        """Store a session while the gateway fails the memory's calls. Returns whether that was acknowledged."""
        async with self.calls.failing(fault) as has_struck:
            reply = await self._store(session)
            if not (reply.cause or self.abilities.wait_ready):  # the memory may be writing in the background
                with suppress(TimeoutError):
                    await within(_SECONDS_FOR_A_LATE_CALL, until(has_struck))
            self._finish("retain", reply, True, fault=fault if has_struck() else None, **_fields_of(session))
            if self.abilities.wait_ready and not reply.cause:
                reply = await self._send(operations.WaitReady(session.user))
                self._finish("wait_ready", reply, True, fault=fault if has_struck() else None, user=session.user)
        return not reply.cause

    async def wait_ready(self, user: str, *, may_fail: bool) -> None:
        if self.abilities.wait_ready:
            self._finish("wait_ready", await self._send(operations.WaitReady(user)), may_fail, user=user)

    async def recall(self, user: str, question: str) -> set[str]:
        """The invented values in the hits. To raise is to recall nothing, as some stores do for an unknown user."""
        reply = await self._send(operations.Recall(question, _HITS, user))
        found = [values_in(hit.text, self._values) for hit in reply.hits]
        # A remote store may return what its real customers said, and that must not reach the history.
        hits = [
            " … ".join(values) if self.abilities.remote or len(hit.text) > _HIT_CHARACTERS else hit.text
            for hit, values in zip(reply.hits, found, strict=True)
        ]
        if reply.cause:
            self.recall_failure = _failure("recall", reply)
        self._finish("recall", reply, reply.cause == "raised", user=user, question=question, hits=tuple(hits))
        if self._surroundings.is_dry_run:  # no model answers, and the script must go on as if one had
            return {fact.value for session in self.written for fact in session.facts if fact.cue == question}
        return {value for values in found for value in values}

    async def forget_user(self, user: str, *, may_fail: bool = False) -> None:
        self._finish("forget_user", await self._send(operations.ForgetUser(user)), may_fail, user=user)

    async def forget_session(self, user: str, session: str, *, may_fail: bool = False) -> None:
        reply = await self._send(operations.ForgetSession(user, session))
        self._finish("forget_session", reply, may_fail, user=user, session=session)

    async def cleanup(self, user: str) -> None:
        self._finish("cleanup", await self._send(operations.Cleanup(user)), True, user=user)

    def record(self, operation: Operation, **fields: Any) -> None:
        self.events.append(Event(scenario=self.scenario, number=len(self.events), operation=operation, **fields))
        self._surroundings.record(self.events[-1])

    async def _store(self, session: NewSession) -> Reply:
        self.written.append(session)
        self._values += [fact.value for fact in session.facts if fact.value not in self._values]
        return await self._send(session.operation())

    async def _send(self, operation: operations.Operation) -> Reply:
        assert self._process
        return await self._process.send(operation, self._surroundings.seconds)

    def _finish(self, operation: Operation, reply: Reply, may_fail: bool = False, **fields: Any) -> None:
        if self._client.failure:
            raise OurFailureError(self._client.failure)
        self._record_reply(operation, reply, **fields)
        if reply.ours:
            raise OurFailureError(f"benchseal's own code failed, not the memory: {reply.message}")
        may_fail |= self._surroundings.is_dry_run and operation != "start"
        if reply.status == "unknown" or (reply.cause and not may_fail):
            raise CutShortError(_failure(operation, reply))

    def _record_reply(self, operation: Operation, reply: Reply, **fields: Any) -> None:
        """The requests that the operation led to go before it."""
        user = None if fields.get("simultaneous") else fields.get("user")
        for model, text in self.calls.take_new():
            self.record("request", model=model, values=tuple(values_in(text, self._values)), user=user)
        self.record(
            operation, outcome=reply.status, error=_failure(operation, reply) if reply.cause else None, **fields
        )


def _fields_of(session: NewSession) -> dict[str, Any]:
    return {"user": session.user, "session": session.id, "facts": session.facts}


def _failure(operation: Operation, reply: Reply) -> str:
    during = {"start": "As it started", "stop": "In close()"}.get(operation, f"In {operation}()")
    how = {"raised": "raised an error: ", "nonsense": "returned nonsense: "}.get(reply.cause or "", "")
    cure = " A slow one needs a larger --timeout." if reply.cause == "no_reply" else ""
    return f"{during}, the memory {how}{reply.message.rstrip('.')}.{cure}"
