"""A sandbox whose commands run on a cluster's workers. A command that a lost worker took along is run again."""

# mypy: allow-untyped-calls

import asyncio
import pickle
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from distributed import Client, Future

from benchseal import limits
from benchseal.base import console
from benchseal.base.concurrency import first_of, to_the_end, within
from benchseal.execution.cluster import worker
from benchseal.execution.cluster.listener import Listener, open_listener, own_address
from benchseal.execution.cluster.local import local_cluster
from benchseal.execution.cluster.messages import Assignment, Finished, Orders, receive_value
from benchseal.execution.cluster.pool import Member, WorkerPool
from benchseal.execution.cluster.survey import connected
from benchseal.execution.sandboxes.folders import StateError
from benchseal.execution.sandboxes.protocol import (
    GATEWAY,
    OUTPUT_FILES,
    Launch,
    Limits,
    Outcome,
    SandboxError,
    WorkerLostError,
)
from benchseal.execution.sandboxes.wire import frames, tunnel
from benchseal.execution.sandboxes.wire.folders import receive_folder, send_folder
from benchseal.execution.sandboxes.wire.stream import Wire, WireError
from benchseal.model import Environment, SandboxName

_TRIES = 3
_SECONDS_TO_TIDY_UP = 10


@asynccontextmanager
async def open_cluster(address: str, work: Assignment) -> AsyncIterator["Cluster"]:
    async with AsyncExitStack() as resources:
        if address == "local":
            address, security = await resources.enter_async_context(local_cluster())
            client, here = await resources.enter_async_context(connected(address, security)), "127.0.0.1"
        else:
            client, work = await resources.enter_async_context(connected(address)), replace(work, private=())
            here = own_address(address)
        tls = client.security.get_listen_args("client")["ssl_context"] if address.startswith("tls://") else None
        listener = await resources.enter_async_context(open_listener(here, tls))
        pool = WorkerPool(client, listener, work)
        following = asyncio.ensure_future(pool.follow())
        resources.push_async_callback(lambda: to_the_end(asyncio.wait([following])))
        resources.callback(following.cancel)
        async with pool.slot():
            assert pool.first, "a slot is that of a worker which is ready"
        yield Cluster(client, listener, pool, work.caps, work.sandbox, pool.first.image, pool.first.environment)


@dataclass(frozen=True)
class Cluster:
    client: Client
    listener: Listener
    pool: WorkerPool
    caps: Limits
    name: SandboxName
    image: str | None
    environment: Environment

    async def run(self, launch: Launch) -> Outcome:
        errand = _Errand(launch, self.caps)
        for _ in range(_TRIES):
            async with self.pool.slot() as member:
                try:
                    return await self._run_on(member, errand)
                except WireError as error:
                    loss = f"The worker {member.address} was lost ({error})."
                except OSError as error:
                    raise SandboxError(f"The state cannot be kept: {error.strerror}. Check the disk space.") from error
            if errand.may_have_changed_a_store:
                raise SandboxError(f"{loss} Its command may have written to a service, so it is not run again.")
            if not launch.repeatable:
                raise WorkerLostError(loss)
            console.say(f"{loss} Its command goes to another.")
        raise SandboxError(f"{loss} The command has now lost {_TRIES} workers. Look at their logs and their memory.")

    async def _run_on(self, member: Member, errand: "_Errand") -> Outcome:
        with self.listener.expecting() as (ticket, call):
            try:
                task = self.client.submit(worker.benchseal_launch, ticket, member.run, workers=[member.address])
            except Exception as error:  # Dask has no one class for these
                raise SandboxError("The Dask scheduler was lost. Start it again.") from error

            async def converse() -> Outcome:
                return await errand.carry_out(await call)

            try:
                return await first_of(converse(), _lost(member, task))
            finally:
                if call.done() and not call.cancelled():
                    call.result().close()
                    # The worker ends the sandbox now. Until then the slot is not free, nor the run over.
                    with suppress(WireError, TimeoutError):
                        await to_the_end(within(_SECONDS_TO_TIDY_UP, _lost(member, task)))
                task.release()


async def _lost(member: Member, task: "Future[Any]") -> NoReturn:
    async def ended() -> str:
        try:
            error = await task.exception()
        except Exception as lost:  # Dask has no one class for these
            error = lost
        return f"its task ended with {error!r}" if error else "its task ended"

    async def gone() -> str:
        await member.gone.wait()
        return "it left the cluster"

    raise WireError(await first_of(ended(), gone()))


class _Errand:
    """One launch, over all the workers that it is tried on."""

    def __init__(self, launch: Launch, caps: Limits) -> None:
        self._launch, self._caps = launch, caps
        self._seconds_lost, self._called_out = 0.0, False

    @property
    def may_have_changed_a_store(self) -> bool:
        """Model calls are on record and are answered from there. Calls to a service would be made again."""
        services = (value.startswith(f"{GATEWAY}/services/") for value in self._launch.variables.values())
        return self._called_out and any(services)

    async def carry_out(self, wire: Wire) -> Outcome:
        launch = self._launch
        orders = Orders(
            *(launch.command, dict(launch.task_files.items()), launch.scope, dict(launch.variables)),
            has_door=bool(launch.door),
            keeps_state=bool(launch.state_to),
        )
        await wire.send_message(pickle.dumps(orders))
        await send_folder(wire, launch.state_from)
        await self._attend(wire)
        largest = 2 * (len(OUTPUT_FILES) * self._caps.output + limits.LOG_KEPT_BYTES)
        finished = await receive_value(wire, Finished, largest)
        if not (outcome := finished.outcome):
            raise SandboxError(f"On a worker: {finished.problem}")
        if finished.has_state and launch.state_to:
            try:
                await receive_folder(wire, launch.state_to, self._caps.state)
            except StateError as error:
                return outcome.spoiled(str(error))
        return outcome

    async def _attend(self, wire: Wire) -> None:
        """Be the command's gateway and its clock, until it has ended."""
        connections, started = tunnel.Tunnel(wire, self._launch.door), asyncio.Event()
        listening = connections.carry(
            {frames.STARTED: lambda _: started.set(), frames.ANSWERED: lambda got: self._launch.answered(got.number)}
        )

        async def keep_time() -> None:
            await started.wait()
            since = time.monotonic()
            try:
                await asyncio.sleep(self._seconds_lost)  # the attempt's clock has paid for these already
                await self._launch.deadline()
            finally:
                self._seconds_lost = max(self._seconds_lost, time.monotonic() - since)
            connections.close()
            wire.post(frames.STOP)
            await asyncio.Event().wait()

        try:
            await first_of(listening, keep_time())
        finally:
            self._called_out |= connections.used
            connections.close()
