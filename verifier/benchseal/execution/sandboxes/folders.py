"""Move files into and out of a sandbox. What comes out is hostile: only regular files and folders are taken."""

import compileall
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from benchseal import limits
from benchseal.execution.harness.harness import write_folder
from benchseal.execution.sandboxes.protocol import OUTPUT_FILES, USER_NAME, Launch, Layout, Limits, Outcome
from benchseal.execution.sandboxes.watching import Breach, describe
from benchseal.model import Harness, SourceFile


class StateError(Exception):
    """The state that a harness left cannot be kept. The message completes "The harness ..."."""


@contextmanager
def staged(harness: Harness) -> Iterator[Path]:
    """A private folder that holds `harness/` and `lib/kit/`."""
    with tempfile.TemporaryDirectory(prefix="benchseal-") as name:
        folder = Path(name).resolve()
        write_folder(harness.files, folder / "harness")
        write_folder({f"kit/{name}": file for name, file in harness.kit.items()}, folder / "lib")
        # The folders are read-only inside, where Python would otherwise compile them at every start.
        compileall.compile_dir(folder / "lib", stripdir=str(folder), quiet=2)
        compileall.compile_dir(folder / "harness", maxlevels=1, stripdir=str(folder), quiet=2)
        yield folder


@contextmanager
def task_folder(launch: Launch, parent: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=parent, prefix="task-") as name:
        write_folder({name: SourceFile(content) for name, content in launch.task_files.items()}, Path(name))
        yield Path(name)


def account_files(user: int) -> dict[str, bytes]:
    """For /etc. They give the user a name, without which `whoami` and many Node programs fail."""
    return {
        "passwd": f"root:x:0:0::/:/bin/sh\n{USER_NAME}:x:{user}:{user}::{Layout().tmp}:/bin/sh\n".encode(),
        "group": f"root:x:0:\n{USER_NAME}:x:{user}:\n".encode(),
    }


def collect(launch: Launch, end: int | Breach, log: bytes, out: Path, state: Path, caps: Limits) -> Outcome:
    """Gather what a command left. None of its processes may still be alive."""
    outputs, fault = _read_outputs(out, caps.output)
    if launch.state_to:
        try:
            check_state(state, caps.state)
            copy_state(state, launch.state_to)
        except StateError as error:
            fault = str(error)
    ending, failure = describe(end, log)
    return Outcome(failure, outputs, log, ending).spoiled(fault)


def check_state(folder: Path, limit: int) -> None:
    # Sizes are added up because a sparse file can be far larger than the file system that holds it.
    try:
        for number, (_, status) in enumerate(_entries(folder), 1):
            limit -= status.st_size
            if limit < 0 or number > limits.STATE_FILES:
                raise StateError("left a state over the limit on the number of files or on size (see --sandbox-state)")
    except OSError as error:
        raise StateError(f"left a state that cannot be read ({error.strerror})") from None


def copy_state(source: Path, target: Path, owner: int | None = None) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for name, status in _entries(source):
        if stat.S_ISDIR(status.st_mode):
            (target / name).mkdir()
        else:
            shutil.copyfile(source / name, target / name)
        (target / name).chmod(kept_mode(status.st_mode))
        if owner is not None:
            os.chown(target / name, owner, owner)


def kept_mode(mode: int) -> int:
    """Its own permissions, which a database may check. We can always read and remove it, and others never write it."""
    return mode & 0o755 | (0o700 if stat.S_ISDIR(mode) else 0o600)


def without_paths(log: bytes, paths: Mapping[Path, str]) -> bytes:
    """Logs are stored and shared, so this machine's paths are taken out."""
    for path, name in paths.items():
        if len(path.parts) > 2:
            log = log.replace(bytes(path), name.encode())
    return log


def _entries(root: Path, below: Path = Path()) -> Iterator[tuple[Path, os.stat_result]]:
    if len(below.parts) > limits.NESTING:
        raise StateError(f"left a state that is nested more than {limits.NESTING} folders deep")
    for path in sorted((root / below).iterdir()):
        status = path.lstat()
        if stat.S_ISDIR(status.st_mode):
            yield below / path.name, status
            yield from _entries(root, below / path.name)
        elif stat.S_ISREG(status.st_mode):
            if not os.access(path, os.R_OK):
                raise StateError("left a file in its state that cannot be read")
            yield below / path.name, status


def _read_outputs(folder: Path, limit: int) -> tuple[dict[str, bytes], str | None]:
    outputs, fault = {}, None
    for name in reversed(OUTPUT_FILES):
        try:
            status = (folder / name).lstat()
            if not stat.S_ISREG(status.st_mode):
                fault = f"left {name} as a link, a pipe or a folder, where it must be a regular file"
            elif status.st_size >= limit:
                fault = f"left {name} over the size limit of {limits.in_words(limit)}"
            else:
                outputs[name] = (folder / name).read_bytes()
        except FileNotFoundError:
            continue
        except OSError as error:
            fault = f"left {name} unreadable ({error.strerror})"
    return outputs, fault
