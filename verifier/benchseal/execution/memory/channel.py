"""The connection over which a sandbox gets its operations.

It shares the gateway's port, so it reaches every kind of sandbox. The harness opens it, and greets with a NUL byte.
"""

import asyncio
from collections.abc import Mapping
from itertools import count
from typing import Literal, cast

from pydantic import ValidationError

from benchseal import limits
from benchseal.base.storage import to_compact_json
from benchseal.execution.memory.operations import Description
from benchseal.execution.sandboxes.protocol import Door
from benchseal.model import Hit, Value

_GREETING = b"\0"


class Said(Value):
    """A line from the sandbox, which may be hostile."""

    id: int
    cause: Literal["raised", "nonsense"] | None = None
    message: str = ""
    under_test: bool = False
    hits: tuple[Hit, ...] = ()
    left_out: tuple[str, ...] = ()
    recall_failed: bool = False
    description: Description = Description()


class Channel(asyncio.Protocol):
    def __init__(self, gateway: Door | None) -> None:
        self._gateway = gateway
        self._transport: asyncio.Transport | None = None
        self._unsent, self._received = bytearray(), bytearray()
        self._ids = count()
        self._awaited: dict[int, asyncio.Future[Said]] = {}
        self.gateway_was_used = False

    def door(self) -> asyncio.Protocol:
        return _Doorway(self)

    def post(self, name: str, arguments: Mapping[str, object]) -> asyncio.Future[Said]:
        """Sends an operation, as soon as the harness has connected. The result is its reply, which may never come."""
        number = next(self._ids)
        line = to_compact_json({"id": number, "name": name, "arguments": arguments}).rstrip() + b"\n"
        if not self._transport:
            self._unsent += line
        elif not self._transport.is_closing():
            self._transport.write(line)
        return self._awaited.setdefault(number, asyncio.get_running_loop().create_future())

    def close(self) -> None:
        if self._transport:
            self._transport.abort()

    def server_for(self, first_bytes: bytes) -> asyncio.BaseProtocol | None:
        if first_bytes.startswith(_GREETING):
            return None if self._transport else self
        self.gateway_was_used = True
        return self._gateway() if self._gateway else None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.write(bytes(self._unsent))

    def data_received(self, data: bytes) -> None:
        self._received += data
        if b"\n" in data:
            *lines, self._received = self._received.split(b"\n")
            for line in lines:
                self._take(line.removeprefix(_GREETING))
        elif len(self._received) > limits.OUTPUT_BYTES:
            self._received = bytearray()  # the rest of the line is then no reply either

    def _take(self, line: bytearray) -> None:
        """A line that is no reply is nonsense from the oldest operation that lacks one."""
        try:
            said = Said.model_validate_json(line)
        except ValidationError:
            message = f"Its reply cannot be read, or is larger than {limits.in_words(limits.OUTPUT_BYTES)}."
            said = Said(id=min(self._awaited, default=0), cause="nonsense", message=message, under_test=True)
        if reply := self._awaited.pop(said.id, None):
            reply.set_result(said)


class _Doorway(asyncio.Protocol):
    """Hands a new connection to the channel or to the gateway, by its first bytes."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        if not (server := self._channel.server_for(data)):
            self._transport.close()
            return
        self._transport.set_protocol(server)
        server.connection_made(self._transport)
        cast(asyncio.Protocol, server).data_received(data)
