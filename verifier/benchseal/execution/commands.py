"""The steps of an attempt for a harness that has a command for each, and finds its questions in a file."""

import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from benchseal.base.concurrency import all_of
from benchseal.execution.crashes import is_ours, traceback_in
from benchseal.execution.sandboxes.protocol import Outcome
from benchseal.execution.work import FAILURE_OF, Work
from benchseal.model import Question


class Commands:
    def __init__(self, work: Work) -> None:
        self._work, self._harness, self._questions = work, work.context.harness, work.spec.task.questions
        self._state = work.state if self._harness.prepare else None

    async def ingest_and_answer(self) -> None:
        work = self._work
        if self._harness.prepare and not work.primed:
            await self._prepare()
        if work.primed or not self._harness.prepare:
            work.client.phase, started = "answer", time.monotonic()
            deliveries = {"batch": self._batch, "stateful": self._stateful, "independent": self._independent}
            await deliveries[work.context.delivery]()
            work.answer_seconds = time.monotonic() - started

    async def clean_up(self) -> str | None:
        """Returns how it failed, if it did."""
        return (await self._work.run(self._work.launch(self._harness.cleanup, (), self._state, None))).failure

    async def _prepare(self) -> None:
        work = self._work
        work.client.phase = "prepare"
        shutil.rmtree(work.state, ignore_errors=True)
        outcome = await work.run(work.launch(self._harness.prepare, (), None, work.state))
        work.primed, work.prepare_seconds = not outcome.failure, time.monotonic() - work.launched
        if outcome.failure:
            work.fail("ingest", outcome.failure, ours=self._is_ours(outcome))
            work.traceback = traceback_in(outcome.log)

    async def _batch(self) -> None:
        await self._ask(self._questions, self._state)

    async def _stateful(self) -> None:
        state = self._state
        for question in self._questions:
            left = self._work.scratch / f"after-{question.index}"
            await self._ask([question], state, left)
            if left.exists():
                if state and state != self._state:
                    shutil.rmtree(state)
                state = left

    async def _independent(self) -> None:
        await all_of(*(self._ask([question], self._state) for question in self._questions))

    async def _ask(self, questions: Sequence[Question], state_from: Path | None, state_to: Path | None = None) -> None:
        work = self._work
        outcome = await work.run(work.launch(self._harness.answer, questions, state_from, state_to))
        outcome = outcome.spoiled(work.take_outputs(outcome, questions))
        if outcome.failure:
            work.fail(FAILURE_OF[outcome.ending], outcome.failure, ours=self._is_ours(outcome))

    def _is_ours(self, outcome: Outcome) -> bool:
        return is_ours(self._harness, outcome.ending) and not self._work.context.logged_as_under_test(outcome.log)
