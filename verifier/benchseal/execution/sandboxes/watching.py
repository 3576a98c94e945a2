"""Watch a running command, and put into words how it ended."""

import asyncio
import re
import signal
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from benchseal import limits
from benchseal.execution.sandboxes.answer_count import count_answers
from benchseal.execution.sandboxes.protocol import Launch, Limits

KILLED = "The sandbox was killed from outside: by a person, a program, or the system for lack of memory."

# The kernel does not say who sent these.
_KILLING = (signal.SIGTERM, getattr(signal, "SIGKILL", 9))
_SENDER_UNKNOWN = " (taken to be its own doing, since its sandbox lived on)"


@dataclass(frozen=True)
class Breach:
    """A limit that a command was ended for."""

    failure: str
    timed_out: bool = False


class Log:
    """Keeps the start and the end of what a command prints."""

    def __init__(self, limit: int) -> None:
        self._limit, self._size = limit, 0
        self._head = self._tail = b""
        self._flooded = asyncio.Event()

    def add(self, chunk: bytes) -> None:
        half = limits.LOG_KEPT_BYTES // 2
        room = half - len(self._head)
        self._head += chunk[:room]
        self._tail = (self._tail + chunk[room:])[-half:]
        self._size += len(chunk)
        if self._size > self._limit:
            self._flooded.set()

    async def follow(self, stream: asyncio.StreamReader) -> None:
        while chunk := await stream.read(1 << 16):
            self.add(chunk)

    async def flood(self) -> Breach:
        await self._flooded.wait()
        return Breach(f"printed more than {limits.in_words(self._limit)}")

    def kept(self) -> bytes:
        left_out = self._size - len(self._head) - len(self._tail)
        return self._head + (f"\n[{left_out:,} bytes left out]\n".encode() if left_out else b"") + self._tail


async def time_out(launch: Launch) -> Breach:
    await launch.deadline()
    return Breach("timed out (--timeout gives it longer)", timed_out=True)


def out_of_memory(caps: Limits) -> Breach:
    return Breach(f"used more than {limits.in_words(caps.memory)} of memory (see --sandbox-memory)")


async def follow_answers(launch: Launch, out: Path) -> NoReturn:
    while True:
        await asyncio.sleep(1)
        launch.answered(count_answers(bytes(out)))


def was_killed(failure: str | None) -> bool:
    """Whether a command's failure is a signal that can have come from outside."""
    return _SENDER_UNKNOWN in (failure or "").partition(":")[0]


def may_be_a_lost_sandbox(reason: str | None) -> bool:
    """The first release gave an attempt this reason both when the harness was killed and when its sandbox was."""
    return bool(re.match(r"The harness ([^:]*\. It )?crashed with signal SIG(KILL|TERM)[.:]", reason or ""))


def describe(ending: int | Breach, log: bytes) -> str | None:
    """`ending` is an exit code (negative for a signal) or a breach. The log's last line usually says why."""
    if isinstance(ending, Breach):
        return ending.failure
    if ending == 0:
        return None
    names = {-number.value: number.name for number in signal.Signals}
    how = f"crashed with exit code {ending}" if ending > 0 else f"crashed with signal {names.get(ending, -ending)}"
    how += _SENDER_UNKNOWN if -ending in _KILLING else ""
    return how + last_words(log)


def last_words(log: bytes) -> str:
    last_line = log.decode(errors="replace").strip().rpartition("\n")[2].strip()[:400]
    if last_line.startswith("ModuleNotFoundError"):
        last_line += ". A harness has only the packages that it lists under `requirements`"
    return last_line and f": {last_line}"
