"""The time and the calls that a harness is charged for."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from benchseal.base.concurrency import within

_CALLS_PER_SECOND = 10  # of the time allowed
_CALLS_PER_ITEM = 20


class Clock:
    """Stands still while the harness waits on the gateway, so that no queue, retry or slow provider can fail it.

    Calls are bounded by their number instead, or an endless loop of them would never end.
    """

    def __init__(self, seconds: float, items: int = 0) -> None:
        """`items` are the task's turns and questions."""
        self._seconds, self._spent, self._since = seconds, 0.0, time.monotonic()
        self._most_calls, self._calls_made = _CALLS_PER_SECOND * seconds + _CALLS_PER_ITEM * items, 0
        self._out_of_calls = asyncio.Event()
        self._processes = self._calls = 0

    @property
    def spent(self) -> float:
        self._change()
        return self._spent

    @property
    def left(self) -> float:
        return self._seconds - self.spent

    @property
    def excess(self) -> str | None:
        """What the harness did, if it has used up its calls."""
        if self._out_of_calls.is_set():
            return f"made more than {int(self._most_calls):,} calls (a larger --timeout allows more)"
        return None

    def extend(self, seconds: float) -> None:
        """Allows so much more time, and no more calls."""
        self._seconds += seconds

    async def expired(self) -> None:
        """Returns when the time or the calls are used up. Await this once for each process that is running."""
        self._change(processes=1)
        try:
            while self.left > 0 and not self.excess:
                with suppress(TimeoutError):
                    await within(min(max(self.left, 0.05), 3600), self._out_of_calls.wait())
        finally:
            self._change(processes=-1)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """For the length of one call."""
        self._calls_made += 1
        if self._calls_made > self._most_calls:
            self._out_of_calls.set()
        self._change(calls=1)
        try:
            yield
        finally:
            self._change(calls=-1)

    def _change(self, processes: int = 0, calls: int = 0) -> None:
        now = time.monotonic()
        if self._processes > self._calls:
            self._spent += (now - self._since) * (1 - self._calls / self._processes)
        self._since, self._processes, self._calls = now, self._processes + processes, self._calls + calls
