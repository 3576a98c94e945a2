"""The shell tool. Its result holds no temporary path, time or user id of our making, which would spoil a replay."""

import os
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

TRANSCRIPT = "conversation.txt"
SECONDS = 10
SHOWN_BYTES = 8_000
FILE_BLOCKS = 32_768  # of 512 bytes: the most that a command may write to a file, its output included


def run_shell(command: str, transcript: str) -> str:
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch, TemporaryFile() as output:
        root = Path(scratch).resolve()
        try:
            ending = _run(command, _lay_out(root, transcript), output)
        except (OSError, ValueError):  # too long, or not text that a command line can hold
            return "The command could not be started."
        output.seek(0)
        printed = _without_accidents(output.read(), root)
    cut = "\n[The rest of the output was cut.]" if len(printed) > SHOWN_BYTES else ""
    return (printed[:SHOWN_BYTES].decode(errors="replace") + cut + ending).strip() or "[No output.]"


def _without_accidents(printed: bytes, root: Path) -> bytes:
    """Each sandbox may run under a new user id, which `ls -l` shows. A small id is a lasting one, and too common."""
    for number in {os.getuid(), os.getgid()}:
        if number >= 10_000:
            printed = re.sub(rb"\b%d\b" % number, b"harness", printed)
    return printed.replace(os.fsencode(root), b"")


def _lay_out(root: Path, transcript: str) -> Path:
    folder = root / "scratch"
    folder.mkdir()
    (folder / TRANSCRIPT).write_text(transcript + "\n", encoding="utf-8", errors="replace")
    for path in (folder / TRANSCRIPT, folder, root):
        os.utime(path, (0, 0))
    return folder


def _run(command: str, folder: Path, output: IO[bytes]) -> str:
    """Runs the command, ends whatever it left running, and says how it ended unless that was well."""
    with subprocess.Popen(
        ["sh", "-c", f"ulimit -f {FILE_BLOCKS}; {command}"],
        cwd=folder,
        env={"PATH": os.environ.get("PATH", os.defpath), "HOME": str(folder), "LANG": "C.UTF-8", "TZ": "UTC"},
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        process_group=0,
    ) as process:
        try:
            status = process.wait(SECONDS)
        except subprocess.TimeoutExpired:
            return "\n[The command took too long and was stopped.]"
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    return f"\n[Exit status {status}.]" if status else ""
