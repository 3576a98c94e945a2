"""The gateway's port inside the container."""

import _socket
import select

from ...wire import frames
from .link import send


class Relay:
    """Carries the harness's connections. It never waits for the harness, which may not be reading."""

    def __init__(self, port: int, poll: "select.poll") -> None:
        self.poll, self.count = poll, 0
        self.numbers: dict[int, int] = {}  # by descriptor
        self.open: dict[int, tuple[_socket.socket, bytearray]] = {}  # by number, with what is still to be written
        self.closing: set[int] = set()
        self.listener = _socket.socket()
        if port:
            self.listener.bind(("127.0.0.1", port))
            self.listener.listen(1024)
            poll.register(self.listener, select.POLLIN)

    def from_driver(self, kind: int, number: int, content: bytes) -> None:
        if number in self.open:
            connection, unwritten = self.open[number]
            unwritten += content
            self.poll.modify(connection, select.POLLIN | select.POLLOUT)
            if kind == frames.CLOSE:
                self.closing.add(number)

    def from_harness(self, descriptor: int, events: int) -> None:
        if descriptor == self.listener.fileno():
            self.accept()
        elif number := self.numbers.get(descriptor):
            try:
                if not self.exchange(number, events):
                    self.close(number)
            except BlockingIOError:
                pass
            except OSError:
                self.close(number)

    def accept(self) -> None:
        try:
            descriptor, _ = self.listener._accept()  # type: ignore[attr-defined]
        except OSError:
            return
        connection, self.count = _socket.socket(fileno=descriptor), self.count + 1
        connection.setblocking(False)
        connection.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
        self.numbers[descriptor], self.open[self.count] = self.count, (connection, bytearray())
        self.poll.register(connection, select.POLLIN)
        send(frames.OPEN, number=self.count)

    def exchange(self, number: int, events: int) -> bool:
        """Whether the connection stays open."""
        connection, unwritten = self.open[number]
        if events & select.POLLOUT:
            del unwritten[: connection.send(unwritten)]
            if not unwritten:
                self.poll.modify(connection, select.POLLIN)
            return bool(unwritten) or number not in self.closing
        if data := connection.recv(frames.CHUNK_BYTES):
            send(frames.DATA, data, number)
        return bool(data)

    def close(self, number: int) -> None:
        connection, _ = self.open.pop(number)
        self.poll.unregister(connection)
        del self.numbers[connection.fileno()]
        self.closing.discard(number)
        connection.close()
        send(frames.CLOSE, number=number)
