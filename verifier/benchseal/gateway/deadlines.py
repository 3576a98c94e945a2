"""How long a call may wait for its server, and a warning while the server says nothing."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from benchseal.base.console import say

_FIRST_WARNING_SECONDS = 20.0


@dataclass(eq=False)
class _Wait:
    limit: asyncio.Timeout
    overtaken: int = 0  # by calls that were sent later


class Deadlines:
    """A server that works through a queue is slow and not hung, so each of its replies restarts the others' time.

    Replies to later calls do that only `concurrency` times, or a call that the server has lost would never end.
    """

    def __init__(self, seconds: float, concurrency: int, usual_wait: float = 0) -> None:
        """The first `usual_wait` seconds of a call count neither against `seconds` nor towards a warning."""
        self.seconds, self._most_overtaken = seconds + usual_wait, concurrency
        self._waits: dict[str, list[_Wait]] = defaultdict(list)  # by host, in the order of sending
        self._warnings: dict[str, asyncio.TimerHandle] = {}
        self._patience: dict[str, float] = defaultdict(lambda: usual_wait + min(_FIRST_WARNING_SECONDS, seconds / 2))

    @asynccontextmanager
    async def waiting_for(self, host: str) -> AsyncIterator[None]:
        """Raises `TimeoutError` once the call's time is up."""
        waits = self._waits[host]
        async with asyncio.timeout(self.seconds) as limit:
            waits.append(wait := _Wait(limit))
            if len(waits) == 1:
                self._watch(host, time.monotonic())
            try:
                yield
                self._answered(host, wait)
            finally:
                waits.remove(wait)
                if not waits:
                    self._warnings.pop(host).cancel()

    def _answered(self, host: str, answered: _Wait) -> None:
        waits, deadline = self._waits[host], asyncio.get_running_loop().time() + self.seconds
        for earlier in waits[: waits.index(answered)]:
            earlier.overtaken += 1
        for wait in waits:
            is_early = (wait.limit.when() or 0) < deadline
            if is_early and wait.overtaken <= self._most_overtaken and not wait.limit.expired():
                wait.limit.reschedule(deadline + self.seconds / 100)  # with some slack, few replies move any timer
        self._watch(host, time.monotonic())

    def _watch(self, host: str, silent_since: float) -> None:
        if host in self._warnings:
            self._warnings[host].cancel()
        self._warnings[host] = asyncio.get_running_loop().call_later(
            self._patience[host], self._warn, host, silent_since
        )

    def _warn(self, host: str, silent_since: float) -> None:
        say(
            f"{host} has sent no reply for {time.monotonic() - silent_since:.0f} s (calls waiting: "
            f"{len(self._waits[host])}). A call is given up after {self.seconds:g} s; --call-timeout changes that."
        )
        self._patience[host] *= 2  # a server that is always slow is mentioned only a few times
        self._watch(host, silent_since)
