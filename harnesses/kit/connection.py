"""One open connection to the gateway for each thread.

The gateway always states a reply's length, so this is all the HTTP that it takes. Importing `http.client`, or
even `socket`, would add much to the CPU of a sandbox that answers one question, and a run may start thousands.
"""

import _socket
import _thread
import os
import re
from collections.abc import Mapping

from kit.errors import CallError

_HEAD = re.compile(rb"HTTP/\S+ (\d+).*?\ncontent-length: *(\d+).*?\r\n\r\n", re.DOTALL | re.IGNORECASE)

_local = _thread._local()


def post(
    route: str, body: bytes, headers: Mapping[str, str] | None = None, base: str | None = None
) -> tuple[int, bytes]:
    """The reply's status and body. There is no time-out, because the gateway may hold a call for long."""
    address, _, path = (base or os.environ["OPENAI_BASE_URL"]).removeprefix("http://").partition("/")
    headers = {"Authorization": f"Bearer {os.environ.get('OPENAI_API_KEY')}", **(headers or {})}
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    head = (
        f"POST {f'/{path}'.rstrip('/')}{route} HTTP/1.1\r\nHost: {address}\r\nContent-Length: {len(body)}\r\n"
        f"Content-Type: application/json\r\n{lines}\r\n"
    )
    idle: dict[str, _socket.socket] = vars(_local)
    connection = idle.pop(address, None)
    try:
        if connection and _was_closed(connection):
            connection.close()
            connection = None
        if not connection:
            connection = _connect(address)
        connection.sendall(head.encode() + body)
        reply = _read_reply(connection)
    except OSError as error:
        if connection:
            connection.close()
        raise CallError(f"The gateway did not answer: {error}") from error
    idle[address] = connection
    return reply


def _connect(address: str) -> _socket.socket:
    """To HOST:PORT."""
    host, _, port = address.partition(":")
    connection = _socket.socket()
    try:
        connection.settimeout(None)
        connection.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
        connection.connect((host.encode(), int(port or 80)))  # as text, the host would import the codec for IDNA
    except OSError:
        connection.close()
        raise
    return connection


def _was_closed(idle: _socket.socket) -> bool:
    try:
        idle.recv(1, _socket.MSG_DONTWAIT)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True


def _read_reply(connection: _socket.socket) -> tuple[int, bytes]:
    received = b""
    while not (head := _HEAD.match(received)) or len(received) < head.end() + int(head[2]):
        if not (piece := connection.recv(1 << 16)):
            raise ConnectionError("the connection closed")
        received += piece
    return int(head[1]), received[head.end() :]
