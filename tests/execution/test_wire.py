"""What comes over a wire is checked, and only a valid token opens one to the driver."""

import asyncio
import socket

import pytest

from benchseal.execution.cluster.listener import open_listener
from benchseal.execution.sandboxes.folders import StateError
from benchseal.execution.sandboxes.wire import frames
from benchseal.execution.sandboxes.wire.folders import receive_folder, send_folder
from benchseal.execution.sandboxes.wire.stream import Wire, WireError


def arrive(send, target, limit=1 << 20):
    async def go():
        far, near = [Wire(*await asyncio.open_connection(sock=end)) for end in socket.socketpair()]
        try:
            await asyncio.gather(send(far), receive_folder(near, target, limit))
        finally:
            far.close()
            near.close()

    asyncio.run(go())


def file(name, size=0):
    return frames.FILE, frames.FILE_SIZE.pack(size) + name


def test_a_folder_arrives_as_it_was_but_for_links(tmp_path):
    source, content = tmp_path / "source", bytes(range(256)) * 2000
    (source / "é/empty").mkdir(parents=True)
    (source / "é/tool").write_bytes(content)
    (source / "é/tool").chmod(0o700)
    (source / "é.txt").touch()
    (source / "link").symlink_to(source / "é")
    arrive(lambda wire: send_folder(wire, source), tmp_path / "target")
    assert {path.name for path in (tmp_path / "target").rglob("*")} == {"é", "empty", "tool", "é.txt"}
    assert (tmp_path / "target/é/tool").read_bytes() == content
    assert (tmp_path / "target/é/tool").stat().st_mode & 0o100


@pytest.mark.parametrize(
    ("sent", "error"),
    [
        ([file(b"../outside")], WireError),
        ([(frames.FOLDER, b"a/../../outside")], WireError),
        ([file(b"a\0b")], WireError),
        ([(frames.FILE, b"short")], WireError),
        ([file(b"a", 1), (frames.CHUNK, b"too long")], WireError),
        ([(frames.LOG, b"")], WireError),
        ([file(b"a", 1 << 40)], StateError),
        ([file(b"twice"), file(b"twice")], StateError),
        ([file(b"x" * 300)], StateError),
        ([file(b"a/" * 200 + b"a")], StateError),
    ],
)
def test_a_bad_folder_is_refused_whole(tmp_path, sent, error):
    async def send(wire):
        for kind, content in [file(b"first"), *sent, (frames.END, b"")]:
            wire.post(kind, content)

    with pytest.raises(error):
        arrive(send, tmp_path / "target")
    assert list(tmp_path.iterdir()) == []


def test_a_token_lets_one_connection_in():
    async def go():
        async with open_listener("127.0.0.1", None) as listener:
            with listener.expecting() as (ticket, call):
                call.add_done_callback(lambda _: call.result().post(frames.END))
                let_in = []
                for token in ("0" * len(ticket.token), ticket.token, ticket.token):
                    reader, writer = await asyncio.open_connection(ticket.host, ticket.port)
                    writer.write(token.encode())
                    let_in.append(bool(await reader.read(1)))
                    writer.close()
                return let_in

    assert asyncio.run(go()) == [False, True, False]
