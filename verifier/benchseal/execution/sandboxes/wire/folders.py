"""Send a folder over a wire. Only regular files and folders arrive, within the limits and below the target."""

import errno
import os
import re
import shutil
import stat
from pathlib import Path

from benchseal import limits
from benchseal.execution.sandboxes.folders import StateError, kept_mode
from benchseal.execution.sandboxes.wire import frames
from benchseal.execution.sandboxes.wire.stream import Frame, Wire, WireError

_SPECIAL_ON_WINDOWS = re.compile(r'[\\:*?"<>|]|[. ]$|^(con(in\$|out\$)?|prn|aux|nul|com.|lpt.) *(\.|$)', re.IGNORECASE)
_BAD_NAME = (errno.EEXIST, errno.EILSEQ, errno.EINVAL, errno.ENAMETOOLONG)
_UNSUITABLE = "left a file in its state whose name this machine cannot store"


async def send_folder(wire: Wire, folder: Path | None) -> None:
    for path in sorted(folder.rglob("*")) if folder else ():
        name, status = os.fsencode(path.relative_to(folder or "").as_posix()), path.lstat()
        if stat.S_ISDIR(status.st_mode):
            await wire.send(frames.FOLDER, name, kept_mode(status.st_mode))
        elif stat.S_ISREG(status.st_mode):
            await wire.send(frames.FILE, frames.FILE_SIZE.pack(status.st_size) + name, kept_mode(status.st_mode))
            with path.open("rb") as file:
                while chunk := file.read(frames.CHUNK_BYTES):
                    await wire.send(frames.CHUNK, chunk)
    await wire.send(frames.END)


async def receive_folder(wire: Wire, target: Path, limit: int) -> None:
    """`target` is new. It arrives whole, or it is removed again."""
    target.mkdir(parents=True, exist_ok=True)
    try:
        await _receive_entries(wire, target, limit)
    except BaseException as error:
        shutil.rmtree(target, ignore_errors=True)
        if isinstance(error, UnicodeError) or (isinstance(error, OSError) and error.errno in _BAD_NAME):
            raise StateError(_UNSUITABLE) from None
        raise


async def _receive_entries(wire: Wire, target: Path, room: int) -> None:
    for _ in range(limits.STATE_FILES + 1):
        frame = await wire.receive(frames.FOLDER, frames.FILE, frames.END)
        if frame.kind == frames.END:
            if frame.content:
                raise StateError(f"left a state that cannot be read ({frame.content.decode(errors='replace')[:80]})")
            return
        if frame.kind == frames.FOLDER:
            (path := _below(target, frame.content)).mkdir()
            path.chmod(kept_mode(stat.S_IFDIR | frame.number & 0o777))
            continue
        path = _below(target, frame.content[frames.FILE_SIZE.size :])
        (size,) = frames.FILE_SIZE.unpack_from(frame.content)
        if (room := room - size) < 0:
            break
        await _receive_file(wire, frame, path, size)
    raise StateError("left a state over the limit on the number of files or on size (see --sandbox-state)")


async def _receive_file(wire: Wire, header: Frame, path: Path, size: int) -> None:
    with path.open("xb") as file:
        while size > 0:
            size -= file.write((await wire.receive(frames.CHUNK)).content)
    if size:
        raise WireError("it sent a file that is longer than it said")
    path.chmod(kept_mode(header.number & 0o777))


def _below(target: Path, name: bytes) -> Path:
    parts = os.fsdecode(name).split("/")
    if b"\0" in name or {"", ".", ".."} & set(parts):
        raise WireError("it sent a path that leaves its folder")
    if len(parts) > limits.NESTING + 1:
        raise StateError(f"left a state that is nested more than {limits.NESTING} folders deep")
    if os.name == "nt" and any(map(_SPECIAL_ON_WINDOWS.search, parts)):
        raise StateError(_UNSUITABLE)
    return target.joinpath(*parts)
