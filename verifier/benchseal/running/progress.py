"""Show how far a run has come."""

import asyncio
from collections.abc import Collection, Mapping

from benchseal.base import console
from benchseal.gateway.gateway import Gateway
from benchseal.reporting.figures import usage_line
from benchseal.stored.folder import AttemptFolder


class Progress:
    """Counts the questions that have an answer in the attempts that have not ended."""

    def __init__(self, questions: Mapping[AttemptFolder, int], to_do: Collection[AttemptFolder]) -> None:
        self._questions = questions
        self.open = dict.fromkeys(to_do, 0)

    async def show(self, gateway: Gateway) -> None:
        total, attempts = sum(self._questions.values()), len(self._questions)
        with console.progress("Running", total) as advance:
            while True:
                calls = f", {usage_line(gateway.usage)}" if gateway.usage.requests else ""
                done, ended = sum({**self._questions, **self.open}.values()), attempts - len(self.open)
                advance(done, f"{done:,} of {total:,} questions, {ended} of {attempts} attempts{calls}")
                await asyncio.sleep(0.25)
