"""What runs on a worker. It connects to the driver for everything, and lets go of everything when that is gone."""

import asyncio
import pickle
import socket
import ssl
import tempfile
import threading
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, NoReturn, cast

from benchseal import limits, version
from benchseal.base.concurrency import first_of
from benchseal.errors import BenchsealError
from benchseal.execution.cluster.messages import Assignment, Finished, Orders, Ready, Ticket
from benchseal.execution.sandboxes.local import REAL_SANDBOXES, obstacle, open_local
from benchseal.execution.sandboxes.protocol import Launch, Limits, Sandbox
from benchseal.execution.sandboxes.wire import frames
from benchseal.execution.sandboxes.wire.folders import receive_folder, send_folder
from benchseal.execution.sandboxes.wire.stream import Wire, WireError

_SECONDS_TO_CONNECT = 15
_SECONDS_BETWEEN_PROBES = 30


@dataclass(frozen=True)
class _Run:
    sandbox: Sandbox
    caps: Limits
    tls: ssl.SSLContext | None
    loop: asyncio.AbstractEventLoop


_runs: dict[str, _Run] = {}  # by the token that the worker joined with


def describe() -> dict[str, Any]:
    """Drivers of every version call this, so its name and its keys must stay."""
    return {"version": version.__version__, "obstacles": {name: obstacle(name) for name in REAL_SANDBOXES}}


async def join(ticket: Ticket, dask_worker: Any) -> None:
    """Keep a sandbox set up for as long as the driver stays connected. Returns once it is connected."""
    tls = dask_worker.connection_args["ssl_context"] if dask_worker.address.startswith("tls://") else None
    connected: Future[None] = Future()
    # Installing requirements blocks, and the worker's own loop has heartbeats to send.
    threading.Thread(target=lambda: asyncio.run(_stay(ticket, tls, connected)), daemon=True).start()
    await asyncio.wrap_future(connected)


async def benchseal_launch(ticket: Ticket, name: str) -> None:
    """The Dask task: one command in this worker's sandbox. As a coroutine it takes a slot, but no thread."""
    run = _runs[name]
    await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(_serve(ticket, run), run.loop))


@asynccontextmanager
async def _call(ticket: Ticket, tls: ssl.SSLContext | None) -> AsyncIterator[Wire]:
    async with asyncio.timeout(_SECONDS_TO_CONNECT):
        reader, writer = await asyncio.open_connection(ticket.host, ticket.port, ssl=tls)
    _notice_silence(writer.get_extra_info("socket"))
    writer.write(ticket.token.encode())
    wire = Wire(reader, writer)
    try:
        with suppress(WireError):
            yield wire
            await wire.hung_up()  # closing first could drop what the driver has not read yet
    finally:
        wire.close()


def _notice_silence(connection: socket.socket) -> None:
    """A driver whose machine vanishes closes nothing, and its commands have no other clock."""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for option in ("TCP_KEEPIDLE", "TCP_KEEPINTVL"):
        if hasattr(socket, option):
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), _SECONDS_BETWEEN_PROBES)


async def _stay(ticket: Ticket, tls: ssl.SSLContext | None, connected: Future[None]) -> None:
    async with AsyncExitStack() as sandboxes, AsyncExitStack() as connection:
        try:
            wire = await connection.enter_async_context(_call(ticket, tls))
        except OSError as error:
            connected.set_exception(ConnectionError(error.strerror or "timed out"))
            return
        connected.set_result(None)
        message = await wire.receive_message()
        try:
            work: Assignment = pickle.loads(message)
            opening = open_local(work.sandbox, work.harness, work.caps, work.private)
            sandbox = await sandboxes.enter_async_context(opening)
        except Exception as error:  # else the driver would only see the connection close, and ask again
            ready = Ready(problem=str(error))
        else:
            ready = Ready(image=sandbox.image, environment=sandbox.environment)
            _runs[ticket.token] = _Run(sandbox, work.caps, tls, asyncio.get_running_loop())
            sandboxes.callback(_runs.pop, ticket.token)
        await wire.send_message(ready.model_dump_json().encode())


async def _serve(ticket: Ticket, run: _Run) -> None:
    async with _call(ticket, run.tls) as wire:
        with tempfile.TemporaryDirectory(prefix="benchseal-worker-") as scratch:
            before, after = Path(scratch, "before"), Path(scratch, "after")
            orders: Orders = pickle.loads(await wire.receive_message())
            await receive_folder(wire, before, run.caps.state)
            relay = _Relay(wire)
            launch = Launch(
                *(orders.command, orders.task_files, orders.scope, relay.deadline, orders.variables),
                door=relay.door if orders.has_door else None,
                state_from=before,
                state_to=after if orders.keeps_state else None,
                answered=lambda number: wire.post(frames.ANSWERED, number=number),
            )
            try:
                outcome = await first_of(run.sandbox.run(launch), relay.listen())
                finished = Finished(outcome=outcome, has_state=after.exists())
            except BenchsealError as error:
                finished = Finished(problem=str(error))
            relay.close()
            await wire.send(frames.ENDED)
            await wire.send_message(finished.model_dump_json().encode())
            if finished.has_state:
                await send_folder(wire, after)


class _Relay:
    """Stands in for the driver's gateway and clock."""

    def __init__(self, wire: Wire) -> None:
        self.wire, self.numbers, self.stopped = wire, count(1), asyncio.Event()
        self.open: dict[int, asyncio.Transport] = {}

    def door(self) -> asyncio.Protocol:
        return _Connection(self)

    async def deadline(self) -> None:
        self.wire.post(frames.STARTED)
        await self.stopped.wait()

    async def listen(self) -> NoReturn:
        while True:
            frame = await self.wire.receive(frames.DATA, frames.CLOSE, frames.STOP)
            if frame.kind == frames.STOP:
                self.stopped.set()
            elif not (transport := self.open.get(frame.number)) or transport.is_closing():
                continue
            elif frame.kind == frames.CLOSE:
                transport.close()
            elif transport.get_write_buffer_size() > 2 * limits.CALL_BYTES:  # it asks and asks, and never reads
                transport.abort()
            else:
                transport.write(frame.content)

    def close(self) -> None:
        while self.open:
            self.open.popitem()[1].abort()


class _Connection(asyncio.Protocol):
    def __init__(self, relay: _Relay) -> None:
        self._relay, self._number = relay, next(relay.numbers)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._relay.open[self._number] = cast(asyncio.Transport, transport)
        self._relay.wire.post(frames.OPEN, number=self._number)

    def data_received(self, data: bytes) -> None:
        if transport := self._relay.open.get(self._number):
            self._relay.wire.post(frames.DATA, data, self._number)
            self._relay.wire.throttle(transport.pause_reading, transport.resume_reading)

    def connection_lost(self, exc: Exception | None) -> None:
        if self._relay.open.pop(self._number, None):
            self._relay.wire.post(frames.CLOSE, number=self._number)
