"""Watch a running command, and put into words how it ended."""

import asyncio
import signal
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from benchseal import limits
from benchseal.execution.sandboxes.answer_count import count_answers
from benchseal.execution.sandboxes.protocol import Ending, Launch, Limits

KILLED = "The sandbox was killed from outside: by a person, a program, or the system for lack of memory."

# The kernel does not say who sent these.
_KILLING = (signal.SIGTERM, getattr(signal, "SIGKILL", 9))
_EXIT_UNDER_TEST = 86  # as in kit/blame.py


@dataclass(frozen=True)
class Breach:
    """A limit that a command was ended for."""

    failure: str
    ending: Ending = Ending.OVER_LIMIT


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
    return Breach("timed out (--timeout gives it longer)", Ending.TIMED_OUT)


def out_of_memory(caps: Limits) -> Breach:
    return Breach(f"used more than {limits.in_words(caps.memory)} of memory (see --sandbox-memory)")


async def follow_answers(launch: Launch, out: Path) -> NoReturn:
    while True:
        await asyncio.sleep(1)
        launch.answered(count_answers(bytes(out)))


def describe(end: int | Breach, log: bytes) -> tuple[Ending, str | None]:
    """The kind of an exit code (negative for a signal) or a breach, and its words, with the log's last line."""
    if isinstance(end, Breach):
        return end.ending, end.failure
    if end == 0:
        return Ending.CLEAN, None
    if end == _EXIT_UNDER_TEST:
        return Ending.REPORTED, f"reported a failure{last_words(log)}"
    names = {-number.value: number.name for number in signal.Signals}
    how = f"crashed with exit code {end}" if end > 0 else f"crashed with signal {names.get(end, -end)}"
    if -end in _KILLING:
        return Ending.KILLED, f"{how} (taken to be its own doing, since its sandbox lived on){last_words(log)}"
    return Ending.CRASHED, how + last_words(log)


def last_words(log: bytes) -> str:
    last_line = log.decode(errors="replace").strip().rpartition("\n")[2].strip()[:400]
    if last_line.startswith("ModuleNotFoundError"):
        last_line += ". A harness has only the packages that it lists under `requirements`"
    if "No space left on device" in last_line:
        last_line += ". If that is the state, --sandbox-state gives it more room"
    return last_line and f": {last_line}"
