"""Run the programs that a memory declares as `servers`."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, Any
from urllib.parse import urlsplit

from kit.memory import StoreError, own_file
from kit.programs import command_line, surroundings
from kit.task import fill

READY_SECONDS, STOP_SECONDS = 600, 20
_SHOWN_BYTES = 8_000
_MOST_IDS_SKIPPED = 20_000


@contextmanager
def with_new_process_ids() -> Iterator[None]:
    """Servers that start in this block get ids that none had the last time.

    Each sandbox counts from 1. A server that was killed would find the id in its lock file alive, and refuse to start.
    """
    record = own_file("last-process-id")
    last = int(record.read_text()) if record.exists() and os.environ.get("BENCHSEAL_SANDBOX", "none") != "none" else 0
    while _next_process_id() < last < _MOST_IDS_SKIPPED:
        pass
    yield
    record.write_text(str(_next_process_id()))


def _next_process_id() -> int:
    thread = threading.Thread()
    thread.start()
    thread.join()
    return thread.native_id or 0


@contextmanager
def running(server: Mapping[str, Any], settings: Mapping[str, Any]) -> Iterator[Callable[[], str]]:
    """Starts the server, waits until it is ready, and stops it at the end. Gives a function that prints its log."""
    values = {name: str(value) for name, value in {**settings, **surroundings()}.items()}
    words = [fill(word, **values) for word in server["command"]]
    variables = os.environ | {name: fill(value, **values) for name, value in server["env"].items()}
    address = server["ready"] and fill(server["ready"], **values)
    name = f"at {address}" if address else words[0]
    if address and _answers(address):
        raise StoreError(f"Something listens at {address} already, so its server is not started.")
    with tempfile.TemporaryFile() as log:
        try:
            process = subprocess.Popen(
                command_line(words), env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        except OSError as error:
            cure = "Install it with `requirements` or `npm`, or give its full path in a system folder such as /usr."
            raise StoreError(f"The server {words[0]} cannot be started: {error.strerror}. {cure}") from None
        try:
            if address and (problem := _wait_until_ready(process, address)):
                raise StoreError(f"The server {name} {problem}: {_show(name, log)}")
            yield lambda: _show(name, log)
        finally:
            _stop(process)


def _wait_until_ready(process: subprocess.Popen[bytes], address: str) -> str | None:
    """Returns what went wrong, if anything. A program may exit cleanly, and leave its server running."""
    latest = time.monotonic() + READY_SECONDS
    while not _answers(address):
        if process.poll():
            return f"ended with exit code {process.returncode} before it was ready"
        if time.monotonic() > latest:
            return f"did not answer within {READY_SECONDS} seconds"
        time.sleep(0.05)
    return None


def _answers(address: str) -> bool:
    url = urlsplit(address)
    try:
        if url.scheme == "tcp":
            socket.create_connection((url.hostname, url.port or 0), timeout=5).close()
        else:
            urllib.request.urlopen(address, timeout=5).close()
    except OSError:
        return False
    return True


def _stop(process: subprocess.Popen[bytes]) -> None:
    """After SIGTERM, Postgres waits for its clients to leave. After SIGINT it does not."""
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGKILL):
        process.send_signal(number)
        with suppress(subprocess.TimeoutExpired):
            process.wait(STOP_SECONDS)


def _show(name: str, log: IO[bytes]) -> str:
    """Prints the end of the log, and returns its last line."""
    size = os.fstat(log.fileno()).st_size
    text = os.pread(log.fileno(), _SHOWN_BYTES, max(0, size - _SHOWN_BYTES)).decode(errors="replace").strip()
    print(f"The end of the log of the server {name}:\n{text or '(empty)'}", file=sys.stderr)
    return text.rpartition("\n")[2] or "it printed nothing"
