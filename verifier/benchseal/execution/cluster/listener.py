"""The one port of the driver that workers connect to. A connection without a valid token gets nothing."""

import asyncio
import os
import secrets
import socket
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from urllib.parse import urlsplit

from benchseal.errors import UsageError
from benchseal.execution.cluster.messages import TOKEN_CHARACTERS, Ticket
from benchseal.execution.sandboxes.wire.stream import Wire

ADDRESS_VARIABLE = "BENCHSEAL_DRIVER_ADDRESS"
_SECONDS_FOR_TOKEN = 30


class Listener:
    def __init__(self) -> None:
        self.host, self.port = "", 0
        self._expected: dict[bytes, asyncio.Future[Wire]] = {}

    @contextmanager
    def expecting(self) -> Iterator[tuple[Ticket, asyncio.Future[Wire]]]:
        """A ticket, and the connection that shows it. Both end with the block."""
        token = secrets.token_hex(TOKEN_CHARACTERS // 2)
        call = self._expected[token.encode()] = asyncio.get_running_loop().create_future()
        try:
            yield Ticket(self.host, self.port, token), call
        finally:
            self._expected.pop(token.encode(), None)
            if call.done() and not call.cancelled():
                call.result().close()

    async def answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        wire, call = Wire(reader, writer), None
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            async with asyncio.timeout(_SECONDS_FOR_TOKEN):
                call = self._expected.pop(await reader.readexactly(TOKEN_CHARACTERS), None)
        if call and not call.done():
            call.set_result(wire)
        else:
            wire.close()


@asynccontextmanager
async def open_listener(address: str, tls: ssl.SSLContext | None) -> AsyncIterator[Listener]:
    """`address` is HOST or HOST:PORT."""
    listener = Listener()
    try:
        place = urlsplit(f"//{address}")
        if not place.hostname:
            raise ValueError("it names no host")
        server = await asyncio.start_server(listener.answer, place.hostname, place.port or 0, ssl=tls, backlog=1024)
    except (OSError, ValueError) as error:
        raise UsageError(
            f"The driver cannot listen at {address} ({error}). Set {ADDRESS_VARIABLE} to HOST:PORT of this machine."
        ) from None
    listener.host, listener.port = server.sockets[0].getsockname()[:2]
    try:
        yield listener
    finally:
        server.close()


def own_address(scheduler: str) -> str:
    """Where workers can reach us: unless told otherwise, on the interface that leads to the scheduler."""
    if address := os.environ.get(ADDRESS_VARIABLE):
        return address
    place = urlsplit(f"//{scheduler.rpartition('://')[2]}")
    family, kind, _, _, target = socket.getaddrinfo(place.hostname, place.port, type=socket.SOCK_DGRAM)[0]
    with socket.socket(family, kind) as route:
        route.connect(target)  # sends nothing
        return f"[{route.getsockname()[0]}]" if family == socket.AF_INET6 else str(route.getsockname()[0])
