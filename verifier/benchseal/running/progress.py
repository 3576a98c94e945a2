"""Show how far a run has come."""

import asyncio
from collections.abc import Mapping

from benchseal.base import console
from benchseal.gateway.gateway import Gateway
from benchseal.reporting.figures import usage_line
from benchseal.stored.folder import AttemptFolder


class Progress:
    """Counts the questions that have an answer, and the attempts that have ended."""

    def __init__(self, questions: Mapping[AttemptFolder, int], ended: set[AttemptFolder]) -> None:
        self._questions = questions
        self._answered = {attempt: questions[attempt] for attempt in ended}
        self._ended = ended

    @property
    def attempts_left(self) -> int:
        return len(self._questions) - len(self._ended)

    def note_answers(self, attempt: AttemptFolder, answers: int) -> None:
        self._answered[attempt] = answers

    def note_end(self, attempt: AttemptFolder) -> None:
        self._answered[attempt] = self._questions[attempt]
        self._ended.add(attempt)

    async def show(self, gateway: Gateway) -> None:
        total = sum(self._questions.values())
        with console.progress("Running", total) as advance:
            while True:
                calls = f", {usage_line(gateway.usage)}" if gateway.usage.requests else ""
                done, attempts = sum(self._answered.values()), f"{len(self._ended)} of {len(self._questions)} attempts"
                advance(done, f"{done:,} of {total:,} questions, {attempts}{calls}")
                await asyncio.sleep(0.25)
