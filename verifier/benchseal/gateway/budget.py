"""A cap on spending that holds with calls in flight: each call sets aside the most that it could cost."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from benchseal.gateway.calls import OutageError


class BudgetError(OutageError):
    """The next call could pass the cap."""


class Budget:
    def __init__(self, cap: float | None, spent: float = 0.0) -> None:
        self.cap, self.spent = cap, spent
        self._set_aside: list[float] = []
        self._settled = asyncio.Event()

    @asynccontextmanager
    async def room_for(self, worst_cost: float) -> AsyncIterator[None]:
        """Add the real cost to `spent` inside the block."""
        while self.cap is not None and self.spent + sum(self._set_aside) + worst_cost > self.cap:
            if not self._set_aside:
                raise BudgetError(
                    f"The budget of ${self.cap:g} is reached: ${self.spent:.4f} is spent, "
                    f"and the next call could cost up to ${worst_cost:.4f}. Raise --budget."
                )
            self._settled.clear()
            await self._settled.wait()
        self._set_aside.append(worst_cost)
        try:
            yield
        finally:
            self._set_aside.remove(worst_cost)
            self._settled.set()
