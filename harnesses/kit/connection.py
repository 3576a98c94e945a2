"""One open connection to the gateway for each thread.

The gateway always states a reply's length, so this is all the HTTP that it takes. Importing `http.client` would
add a third to the CPU of a sandbox that answers one question, and a run may start thousands.
"""

import os
import re
import select
import socket
import threading
from collections.abc import Mapping
from urllib.parse import urlsplit

from kit.errors import CallError

_HEAD = re.compile(rb"HTTP/\S+ (\d+).*?\ncontent-length: *(\d+).*?\r\n\r\n", re.DOTALL | re.IGNORECASE)

_local = threading.local()


def post(
    route: str, body: bytes, headers: Mapping[str, str] | None = None, base: str | None = None
) -> tuple[int, bytes]:
    """The reply's status and body. There is no time-out, because the gateway may hold a call for long."""
    url = urlsplit(base or os.environ["OPENAI_BASE_URL"])
    headers = {"Authorization": f"Bearer {os.environ.get('OPENAI_API_KEY')}", **(headers or {})}
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    head = (
        f"POST {url.path.rstrip('/')}{route} HTTP/1.1\r\nHost: {url.netloc}\r\nContent-Length: {len(body)}\r\n"
        f"Content-Type: application/json\r\n{lines}\r\n"
    )
    idle: dict[str, socket.socket] = vars(_local)
    connection = idle.pop(url.netloc, None)
    try:
        if connection and select.select([connection], [], [], 0)[0]:
            connection.close()  # an idle socket is readable only when the other side has closed it
            connection = None
        if not connection:
            connection = socket.create_connection((url.hostname, url.port or 80), timeout=None)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.sendall(head.encode() + body)
        reply = _read_reply(connection)
    except OSError as error:
        if connection:
            connection.close()
        raise CallError(f"The gateway did not answer: {error}") from error
    idle[url.netloc] = connection
    return reply


def _read_reply(connection: socket.socket) -> tuple[int, bytes]:
    received = b""
    while not (head := _HEAD.match(received)) or len(received) < head.end() + int(head[2]):
        if not (piece := connection.recv(1 << 16)):
            raise ConnectionError("the connection closed")
        received += piece
    return int(head[1]), received[head.end() :]
