"""What calls have used and cost, and a cap on spending that holds with calls in flight."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path

from benchseal.gateway.calls import StopError
from benchseal.gateway.record import read_calls
from benchseal.gateway.usage import Usage


class Ledger:
    """Several runs can share one, also from one event loop after another."""

    def __init__(self, cap: float | None = None) -> None:
        self.cap = cap
        self.usage = Usage()  # of the calls that were paid for
        self.spent = 0.0  # with what is assumed where a cost is unknown
        self._set_aside: list[float] = []
        self._settled = asyncio.Event()

    @classmethod
    def after(cls, cap: float | None, records: Iterable[Path]) -> "Ledger":
        """A ledger that starts with what the calls in these calls.jsonl were charged."""
        ledger = cls(cap)
        for path in records:
            for call in read_calls(path):
                if not (call.origin and call.origin.reused):
                    ledger.add(call.usage, call.assumed_usd)
        return ledger

    def add(self, usage: Usage, assumed_usd: float = 0.0) -> None:
        self.usage += usage
        self.spent += (usage.cost_usd or 0.0) + assumed_usd

    @asynccontextmanager
    async def room_for(self, worst_cost: float) -> AsyncIterator[None]:
        """Sets aside the most that a call could cost. `add` its real cost inside the block."""
        while self.cap is not None and self.spent + sum(self._set_aside) + worst_cost > self.cap:
            if not self._set_aside:
                raise StopError(
                    f"The budget of ${self.cap:g} is reached: ${self.spent:.4f} is spent, "
                    f"and the next call could cost up to ${worst_cost:.4f}. Raise --budget."
                )
            await self._settled.wait()
        self._set_aside.append(worst_cost)
        try:
            yield
        finally:
            self._set_aside.remove(worst_cost)
            self._settled.set()
            self._settled = asyncio.Event()
