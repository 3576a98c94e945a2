"""One stream to a far sandbox, in a container or on a worker. Whatever comes from there may be hostile."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from benchseal.execution.sandboxes.wire import frames

_BACKLOG_BYTES = 1 << 20


class WireError(Exception):
    """The other end is gone, or does not keep to the protocol."""


@dataclass(frozen=True)
class Frame:
    kind: int
    number: int
    content: bytes


class Wire:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._waits: set[asyncio.Task[None]] = set()

    def post(self, kind: int, content: bytes = b"", number: int = 0) -> None:
        """Send without waiting. Long content becomes several frames."""
        for start in range(0, len(content) or 1, frames.CHUNK_BYTES):
            piece = content[start : start + frames.CHUNK_BYTES]
            if not self._writer.is_closing():
                self._writer.write(frames.HEADER.pack(kind, number, len(piece)) + piece)

    async def send(self, kind: int, content: bytes = b"", number: int = 0) -> None:
        self.post(kind, content, number)
        try:
            await self._writer.drain()
        except OSError as error:
            raise WireError("the connection broke") from error

    async def receive(self, *kinds: int) -> Frame:
        try:
            kind, number, size = frames.HEADER.unpack(await self._reader.readexactly(frames.HEADER.size))
            if kind not in kinds or size > frames.CHUNK_BYTES:
                raise WireError("it sent something unexpected")
            return Frame(kind, number, await self._reader.readexactly(size))
        except (OSError, asyncio.IncompleteReadError) as error:
            raise WireError("the connection broke") from error

    async def send_message(self, message: bytes) -> None:
        await self.send(frames.CHUNK, message)
        await self.send(frames.END)

    async def receive_message(self, limit: float = float("inf")) -> bytes:
        message = bytearray()
        while (frame := await self.receive(frames.CHUNK, frames.END)).kind == frames.CHUNK:
            message += frame.content
            if len(message) > limit:
                raise WireError("it sent too much")
        return bytes(message)

    async def hung_up(self) -> None:
        with suppress(OSError):
            while await self._reader.read(frames.CHUNK_BYTES):
                pass

    def throttle(self, pause: Callable[[], None], resume: Callable[[], None]) -> None:
        """Hold back a source of `post` calls for as long as the other end lags."""
        if not self._writer.is_closing() and self._writer.transport.get_write_buffer_size() > _BACKLOG_BYTES:
            pause()
            wait = asyncio.ensure_future(self._after_draining(resume))
            self._waits.add(wait)
            wait.add_done_callback(self._waits.discard)

    async def _after_draining(self, resume: Callable[[], None]) -> None:
        with suppress(OSError):
            await self._writer.drain()
        resume()

    def close(self) -> None:
        self._writer.transport.abort()
