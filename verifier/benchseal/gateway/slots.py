"""How many calls are with a provider at once."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager


class Slots:
    """A semaphore that shrinks under rate limits, grows back with each success, and lets urgent calls go first."""

    def __init__(self, most: int) -> None:
        self._most, self._limit, self._taken = most, float(most), 0
        self._shrunk_at = 0.0
        self._waiting: deque[asyncio.Future[None]] = deque()

    @asynccontextmanager
    async def taken(self, urgent: bool) -> AsyncIterator[Callable[[], Awaitable[None]]]:
        """A call keeps its slot over all its tries, or the next call would spend what it has waited for.

        Before another try it awaits the function that this yields, which waits if there are fewer slots by then.
        """
        turn = self._ask(urgent)

        async def give_way() -> None:
            nonlocal turn
            if self._taken > int(self._limit):
                self._taken -= 1
                await (turn := self._ask(urgent=True))

        try:
            await turn
            yield give_way
        finally:
            if turn.done() and not turn.cancelled():
                self._taken -= 1
                self._hand_out()

    def grow(self) -> None:
        self._limit = min(self._most, self._limit + 0.25)

    def shrink(self, sent_at: float) -> None:
        # Calls that were already under way report the same overload, and must not count again.
        if sent_at >= self._shrunk_at:
            self._limit, self._shrunk_at = max(1.0, self._limit * 0.7), time.monotonic()

    def _ask(self, urgent: bool) -> asyncio.Future[None]:
        turn = asyncio.get_running_loop().create_future()
        (self._waiting.appendleft if urgent else self._waiting.append)(turn)
        self._hand_out()
        return turn

    def _hand_out(self) -> None:
        while self._waiting and self._taken < int(self._limit):
            if not (turn := self._waiting.popleft()).cancelled():
                self._taken += 1
                turn.set_result(None)
