"""Take the state in, and hand outputs and state out."""

# ruff: noqa: PTH101, PTH102, PTH123, PTH208

import os
import stat

from ...wire import frames
from .link import receive, send


def receive_folder(folder: bytes) -> None:
    while (frame := receive())[0] != frames.END:
        kind, mode, content = frame
        if kind == frames.FOLDER:
            os.mkdir(folder + b"/" + content)
            os.chmod(folder + b"/" + content, mode)
            continue
        path, (size,) = folder + b"/" + content[frames.FILE_SIZE.size :], frames.FILE_SIZE.unpack_from(content)
        with open(path, "wb") as file:
            while size > 0:
                size -= file.write(receive()[2])
        os.chmod(path, mode)


def send_file(path: bytes, name: bytes, size: int, mode: int) -> None:
    os.chmod(path, 0o600)
    with open(path, "rb") as file:
        send(frames.FILE, frames.FILE_SIZE.pack(size) + name, mode)
        for start in range(0, size, frames.CHUNK_BYTES):
            send(frames.CHUNK, file.read(min(frames.CHUNK_BYTES, size - start)))


def send_outputs(folder: bytes, names: list[bytes], limit: int) -> None:
    """Just enough for the driver to see what is wrong: a folder for what is no file, and files cut at the limit."""
    os.chmod(folder, 0o700)
    for name in set(names) & set(os.listdir(folder)):
        status = os.lstat(folder + b"/" + name)
        if stat.S_ISREG(status.st_mode):
            send_file(folder + b"/" + name, name, min(status.st_size, limit), 0)
        else:
            send(frames.FOLDER, name)
    send(frames.END)


def send_state(folder: bytes) -> None:
    waiting = [b""]
    try:
        for below in waiting:
            os.chmod(folder + b"/" + below, 0o700)
            for name in (below + name for name in os.listdir(folder + b"/" + below)):
                status = os.lstat(folder + b"/" + name)
                if stat.S_ISDIR(status.st_mode):
                    send(frames.FOLDER, name, status.st_mode)
                    waiting.append(name + b"/")
                elif stat.S_ISREG(status.st_mode):
                    send_file(folder + b"/" + name, name, status.st_size, status.st_mode)
    except OSError as error:
        send(frames.END, str(error.strerror).encode())
    else:
        send(frames.END)
