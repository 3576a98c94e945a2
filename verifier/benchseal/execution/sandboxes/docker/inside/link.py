"""The standard streams of process 1: the container's only link to the driver."""

import os
import sys

from ...wire import frames


def send(kind: int, content: bytes = b"", number: int = 0) -> None:
    sys.stdout.buffer.write(frames.HEADER.pack(kind, number, len(content)) + content)
    sys.stdout.buffer.flush()


def read(size: int) -> bytes:
    content = b""
    while len(content) < size:
        content += os.read(0, size - len(content)) or os._exit(1)  # the driver is gone
    return content


def receive() -> tuple[int, int, bytes]:
    kind, number, size = frames.HEADER.unpack(read(frames.HEADER.size))
    return kind, number, read(size)
