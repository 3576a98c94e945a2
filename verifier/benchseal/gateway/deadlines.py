"""How long a call may wait for its server, and a warning while the server says nothing."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from benchseal.base.console import say

_FIRST_WARNING_SECONDS = 20.0


@dataclass
class _Host:
    name: str
    patience: float  # seconds of silence before the next warning
    waiting: int = 0
    replies: int = 0
    heard_at: float = 0.0  # the last reply, or the first call after a time with none open
    warning: asyncio.TimerHandle | None = None


class Deadlines:
    """A server that works through a queue is slow and not hung, so each of its replies restarts the others' time.

    Replies to later calls do that only `concurrency` times, or a call that the server has lost would never end.
    """

    def __init__(self, seconds: float, concurrency: int, usual_wait: float = 0) -> None:
        """The first `usual_wait` seconds of a call count neither against `seconds` nor towards a warning."""
        self.seconds, self._most_overtaken = seconds + usual_wait, concurrency
        self._patience = usual_wait + min(_FIRST_WARNING_SECONDS, seconds / 2)
        self._hosts: dict[str, _Host] = {}

    @asynccontextmanager
    async def waiting_for(self, name: str) -> AsyncIterator[None]:
        """Raises `TimeoutError` once the call's time is up."""
        loop = asyncio.get_running_loop()
        host = self._hosts.get(name) or self._hosts.setdefault(name, _Host(name, self._patience))
        most_replies = host.replies + host.waiting + self._most_overtaken
        timer: asyncio.TimerHandle

        def check() -> None:
            nonlocal timer
            if host.replies <= most_replies and host.heard_at + self.seconds > loop.time():
                timer = loop.call_at(host.heard_at + self.seconds, check)
            else:
                limit.reschedule(0)

        async with asyncio.timeout(None) as limit:
            timer = loop.call_later(self.seconds, check)
            if not host.waiting:
                host.heard_at, host.warning = loop.time(), loop.call_later(host.patience, self._watch, host)
            host.waiting += 1
            try:
                yield
                host.replies, host.heard_at = host.replies + 1, loop.time()
            finally:
                timer.cancel()
                host.waiting -= 1
                if host.warning and not host.waiting:
                    host.warning.cancel()

    def _watch(self, host: _Host) -> None:
        loop = asyncio.get_running_loop()
        if (silence := loop.time() - host.heard_at) >= host.patience:
            say(
                f"{host.name} has sent no reply for {silence:.0f} s (calls waiting: {host.waiting}). "
                f"A call is given up after {self.seconds:g} s; --call-timeout changes that."
            )
            host.patience *= 2  # a server that is always slow is mentioned only a few times
        host.warning = loop.call_at(host.heard_at + host.patience, self._watch, host)
