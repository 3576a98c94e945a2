"""The time that a harness is charged for."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

_MOST_PER_CALL = 1.0


class Clock:
    """Stands still while the harness waits on the gateway, so that no queue, retry or slow provider can fail it.

    A call that is answered costs its latency, up to a second. Without that, an endless loop of calls would never end.
    """

    def __init__(self, seconds: float) -> None:
        self._left, self._since = seconds, time.monotonic()
        self._processes = self._calls = 0

    async def expired(self) -> None:
        """Await this once for each process that is running."""
        self._change(processes=1)
        try:
            while self._left > 0:
                await asyncio.sleep(max(self._left, 0.05))
                self._change()
        finally:
            self._change(processes=-1)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        self._change(calls=1)
        try:
            yield
        finally:
            self._change(calls=-1)

    def charge(self, latency: float) -> None:
        """Calls that overlap share the time."""
        self._left -= min(latency, _MOST_PER_CALL) / max(self._calls, self._processes, 1)

    def _change(self, processes: int = 0, calls: int = 0) -> None:
        now = time.monotonic()
        if self._processes > self._calls:
            self._left -= (now - self._since) * (1 - self._calls / self._processes)
        self._since, self._processes, self._calls = now, self._processes + processes, self._calls + calls
