"""The driver's end of the connections that a far sandbox makes to the gateway. They all share one wire."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any, cast

from benchseal.execution.sandboxes.protocol import Door
from benchseal.execution.sandboxes.wire import frames
from benchseal.execution.sandboxes.wire.stream import Frame, Wire

_KINDS = (frames.OPEN, frames.DATA, frames.CLOSE)
_MOST_CONNECTIONS = 4096


class Tunnel:
    def __init__(self, wire: Wire, door: Door | None) -> None:
        self._wire, self._door = wire, door
        self._open: dict[int, _TunnelTransport] = {}
        self.used = False

    async def carry(self, others: Mapping[int, Callable[[Frame], object]]) -> Frame:
        """Until the frame that says how the command ended. `others` take the kinds that are no connection's."""
        while (frame := await self._wire.receive(frames.ENDED, *_KINDS, *others)).kind != frames.ENDED:
            if frame.kind in others:
                others[frame.kind](frame)
            else:
                await self._take(frame)
        return frame

    async def _take(self, frame: Frame) -> None:
        connection = self._open.get(frame.number)
        if connection and frame.kind == frames.DATA:
            await connection.deliver(frame.content)
        elif connection:
            connection.close()
        elif frame.kind == frames.OPEN and self._door and len(self._open) < _MOST_CONNECTIONS:
            self.used = True
            _TunnelTransport(self._wire, frame.number, cast(asyncio.Protocol, self._door()), self._open)
        elif frame.kind == frames.OPEN:
            self._wire.post(frames.CLOSE, number=frame.number)

    def close(self) -> None:
        self._door = None
        for connection in list(self._open.values()):
            connection.close()


class _TunnelTransport(asyncio.Transport):
    """What the gateway takes for a socket. It costs no descriptor, of which macOS allows few."""

    def __init__(
        self, wire: Wire, number: int, server: asyncio.Protocol, open_ones: dict[int, "_TunnelTransport"]
    ) -> None:
        super().__init__()
        self._wire, self._number, self._server, self._open = wire, number, server, open_ones
        self._reading, self._held_back = asyncio.Event(), False
        self._reading.set()
        open_ones[number] = self
        server.connection_made(self)

    async def deliver(self, data: bytes) -> None:
        await self._reading.wait()
        if not self.is_closing():
            self._server.data_received(data)

    def write(self, data: "bytes | bytearray | memoryview[Any]") -> None:
        if data and not self.is_closing():
            self._wire.post(frames.DATA, bytes(data), self._number)
            if not self._held_back:
                self._wire.throttle(self._hold_back, self._let_go)

    def _hold_back(self) -> None:
        self._held_back = True
        self._server.pause_writing()

    def _let_go(self) -> None:
        self._held_back = False
        if not self.is_closing():
            self._server.resume_writing()

    def set_protocol(self, protocol: asyncio.BaseProtocol) -> None:
        self._server = cast(asyncio.Protocol, protocol)

    def pause_reading(self) -> None:
        self._reading.clear()

    def resume_reading(self) -> None:
        self._reading.set()

    def is_closing(self) -> bool:
        return self._open.get(self._number) is not self

    def close(self) -> None:
        if not self.is_closing():
            del self._open[self._number]
            self._reading.set()
            self._wire.post(frames.CLOSE, number=self._number)
            asyncio.get_running_loop().call_soon(self._server.connection_lost, None)

    def abort(self) -> None:
        self.close()
