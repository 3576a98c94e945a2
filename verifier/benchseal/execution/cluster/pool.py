"""The workers that are ready for a run. They may come and go while it lasts."""

import asyncio
import pickle
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from distributed import Client

from benchseal import limits
from benchseal.base import console
from benchseal.base.concurrency import to_the_end, within
from benchseal.execution.cluster import worker
from benchseal.execution.cluster.listener import ADDRESS_VARIABLE, Listener
from benchseal.execution.cluster.messages import Assignment, Ready, Ticket, receive_value
from benchseal.execution.cluster.survey import obstacles_of, present_workers
from benchseal.execution.sandboxes.protocol import SandboxError
from benchseal.execution.sandboxes.wire.stream import Wire, WireError

SECONDS_WITHOUT_WORKERS = 60.0
_SECONDS_BETWEEN_COUNTS = 0.5
_SECONDS_UNTIL_ASKED_AGAIN = 5


@dataclass(eq=False)
class Member:
    address: str
    run: str  # the name under which the worker keeps our sandbox
    slots: int
    busy: int = 0
    gone: asyncio.Event = field(default_factory=asyncio.Event)


class WorkerPool:
    def __init__(self, client: Client, listener: Listener, work: Assignment) -> None:
        self._client, self._listener, self._work = client, listener, work
        self._members: list[Member] = []
        self._keepers: dict[str, asyncio.Task[None]] = {}
        self._changed = asyncio.Condition()
        self.first: Ready | None = None  # the first worker that is ready says which image and versions a run has
        self._problem: str | None = None
        self._given_up: str | None = None

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[Member]:
        """Waits for the least busy worker that has room."""
        async with self._changed:
            while not (free := [member for member in self._members if member.busy < member.slots]):
                if self._given_up:
                    raise SandboxError(self._given_up)
                await self._changed.wait()
            member = min(free, key=lambda member: member.busy / member.slots)
            member.busy += 1
        try:
            yield member
        finally:
            member.busy -= 1
            await self._announce()

    async def follow(self) -> None:
        """Keep in step with the scheduler's list of workers, until cancelled."""
        hopeful_at = time.monotonic()
        try:
            while True:
                self._update(await present_workers(self._client))
                if not all(keeper.done() for keeper in self._keepers.values()):
                    hopeful_at, self._given_up = time.monotonic(), None
                elif (self._problem and not self.first) or time.monotonic() - hopeful_at > SECONDS_WITHOUT_WORKERS:
                    self._given_up = self._problem or "The cluster has no worker left. Start one."
                    await self._announce()
                await asyncio.sleep(_SECONDS_BETWEEN_COUNTS)
        finally:
            keepers = list(self._keepers.values())
            self._update({})
            await to_the_end(asyncio.gather(*keepers, return_exceptions=True))

    def _update(self, present: dict[str, int]) -> None:
        for address in self._keepers.keys() - present.keys():
            self._keepers.pop(address).cancel()
        for address in present.keys() - self._keepers.keys():
            self._keepers[address] = asyncio.ensure_future(self._keep(address, present[address]))

    async def _keep(self, address: str, slots: int) -> None:
        """Ends only if the worker is unfit. One that merely lost its connection is asked again."""
        try:
            while True:
                with self._listener.expecting() as (ticket, call), suppress(WireError):
                    wire = await self._enlist(address, ticket, call)
                    await self._employ(Member(address, ticket.token, slots), wire)
                await asyncio.sleep(_SECONDS_UNTIL_ASKED_AGAIN)
        except SandboxError as error:
            self._problem = str(error)
            if self.first or len(self._keepers) > 1:
                console.say(f"Leaving a worker out. {error}")

    async def _employ(self, member: Member, wire: Wire) -> None:
        self._members.append(member)
        try:
            await self._announce()
            await wire.hung_up()
        finally:
            self._members.remove(member)
            member.gone.set()

    async def _enlist(self, address: str, ticket: Ticket, call: asyncio.Future[Wire]) -> Wire:
        if problem := (await obstacles_of(self._client, [address])).get(self._work.sandbox):
            raise SandboxError(problem)
        try:
            await self._client.run(worker.join, ticket, workers=[address])
            wire = await within(SECONDS_WITHOUT_WORKERS, call)
        except Exception as error:  # Dask has no one class for these
            raise SandboxError(
                f"The worker {address} cannot reach the driver at {ticket.host}:{ticket.port} "
                f"({str(error) or 'timed out'}). Open that way, or name another in {ADDRESS_VARIABLE}."
            ) from None
        await wire.send_message(pickle.dumps(self._work))
        ready = await receive_value(wire, Ready, limits.MB)
        if ready.problem:
            raise SandboxError(f"On the worker {address}: {ready.problem}")
        self.first = run = self.first or ready
        if ready.image != run.image:
            raise SandboxError(f"The worker {address} has the image {ready.image}, not {run.image}. Pin it by digest.")
        if changes := ", ".join(run.environment.changes_to(ready.environment)):
            console.say(f"The worker {address} has other versions than the run records ({changes}). Pin them.")
        return wire

    async def _announce(self) -> None:
        async with self._changed:
            self._changed.notify_all()
