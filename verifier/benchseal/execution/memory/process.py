"""One process of the memory harness, seen from outside its sandbox."""

import asyncio
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from math import inf
from pathlib import Path

from benchseal.base.concurrency import first_of, to_the_end
from benchseal.execution.crashes import is_ours, stop_if_killed
from benchseal.execution.harness.memories import has_our_adapter
from benchseal.execution.memory.channel import Channel, Said
from benchseal.execution.memory.operations import Description, Open, Operation, Reply
from benchseal.execution.sandboxes.protocol import GATEWAY, Ending, Launch, Outcome, Sandbox, SandboxError
from benchseal.execution.sandboxes.watching import Log
from benchseal.execution.task_files import settings_file
from benchseal.gateway.clock import Clock
from benchseal.gateway.server import Server
from benchseal.model import Harness

_SECONDS_TO_GIVE_UP = 2


class MemoryProcess:
    """Any method raises `SandboxError` if the sandbox itself fails."""

    def __init__(self, harness: Harness, run: Callable[[Launch], Awaitable[Outcome]], launch: Launch, clock: Clock):
        self._harness, self._clock = harness, clock
        self._channel, self._killed = Channel(launch.door), asyncio.Event()
        self.description = Description()  # known once `Open` is done
        taking_operations = replace(
            launch,
            door=self._channel.door,
            deadline=lambda: first_of(launch.deadline(), self._until_killed()),
            variables={**launch.variables, "BENCHSEAL_OPERATIONS": GATEWAY},
            repeatable=False,
        )
        self._running = asyncio.ensure_future(run(taking_operations))

    @property
    def alive(self) -> bool:
        return not self._running.done()

    @property
    def called_out(self) -> bool:
        """Whether it has so far called a model or a service."""
        return self._channel.gateway_was_used

    async def send(self, operation: Operation, seconds: float = inf, *, interrupt: bool = False) -> Reply:
        """Waits for the gateway do not count as `seconds`. With `interrupt`, a recall that is late is made to fail."""
        arguments = dict(vars(operation))
        if is_first := isinstance(operation, Open):
            arguments["servers"] = [server.model_dump() for server in self._harness.servers]
        started, said = time.monotonic(), self._channel.post(operation.name, arguments)
        await self._wait(said, seconds)
        if is_late := interrupt and not said.done() and self.alive:
            self._channel.post("interrupt", {})
            await self._wait(said, _SECONDS_TO_GIVE_UP)
        if is_first and said.done():
            self.description = said.result().description
        # No question has been seen while the memory is made, so nobody can earn another try by failing there.
        harness = replace(self._harness, bundled=has_our_adapter(self._harness)) if is_first else self._harness
        reply = replace(
            self._reply(said, harness, seconds), seconds=time.monotonic() - started, was_interrupted=is_late
        )
        # The harness replies with its own errors, so a process that dies later was brought down by the memory.
        return replace(reply, ours=False) if reply.cause == "died" and not is_first else reply

    async def stop(self, seconds: float = inf) -> Reply:
        """Closes the memory and stops its servers. If that takes too long, it is killed."""
        never_said = self._channel.post("close", {})
        await self._wait(never_said, seconds)
        reply = self._reply(never_said, self._harness, seconds)
        await self.kill()
        return Reply() if reply.ending is Ending.CLEAN else reply

    async def kill(self) -> Outcome:
        """Ends every process of the sandbox with SIGKILL, unless they have ended."""
        self._killed.set()
        return await self._running

    async def __aenter__(self) -> "MemoryProcess":
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if not kind:
                await self.kill()
        finally:
            self._running.cancel()
            await to_the_end(asyncio.gather(self._running, return_exceptions=True))
            self._channel.close()

    async def _until_killed(self) -> None:
        await self._killed.wait()

    async def _wait(self, said: asyncio.Future[Said], seconds: float) -> None:
        latest = self._clock.spent + seconds
        awaited: list[asyncio.Future[Said] | asyncio.Future[Outcome]] = [said, self._running]
        while not said.done() and self.alive and (left := latest - self._clock.spent) > 0:
            timeout = None if left == inf else max(left, 0.05)
            await asyncio.wait(awaited, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)

    def _reply(self, awaited: asyncio.Future[Said], harness: Harness, seconds: float) -> Reply:
        if awaited.done():
            said = awaited.result()
            ours = bool(said.cause) and harness.bundled and not said.under_test
            message = " ".join(said.message.split())[:1000]
            return Reply(said.cause, message, ours, 0, said.hits, said.left_out, said.recall_failed)
        if self.alive:
            return Reply("no_reply", f"gave no reply within {seconds:.3g} s")
        outcome = self._running.result()
        stop_if_killed(self._harness, outcome.ending)
        how = "was killed" if self._killed.is_set() else outcome.failure or "exited before it had replied"
        return Reply("died", how, is_ours(harness, outcome.ending), ending=outcome.ending)


@asynccontextmanager
async def running_memory(
    harness: Harness, sandbox: Sandbox, server: Server, clock: Clock, *, state: Path, scope: str, log: Log
) -> AsyncIterator[MemoryProcess]:
    """A new process on that state folder, with no task. Once it has ended, the folder holds the state that it left."""
    state.parent.mkdir(parents=True, exist_ok=True)

    async def run(launch: Launch) -> Outcome:
        with tempfile.TemporaryDirectory(dir=state.parent, prefix=".state-") as scratch:
            outcome = await sandbox.run(replace(launch, state_to=(left := Path(scratch, "state"))))
            log.add(outcome.log)
            if not left.exists():
                raise SandboxError("The memory's state cannot be kept. It may be over the limit (see --sandbox-state).")
            shutil.rmtree(state, ignore_errors=True)
            left.rename(state)
        return outcome

    launch = Launch(
        command=harness.answer,
        task_files=settings_file(harness.settings),
        scope=scope,
        deadline=clock.expired,
        variables={"BENCHSEAL_SANDBOX": sandbox.name, **server.variables(GATEWAY)},
        door=server.door(),
        state_from=state if state.exists() else None,
    )
    async with MemoryProcess(harness, run, launch, clock) as memory:
        yield memory
