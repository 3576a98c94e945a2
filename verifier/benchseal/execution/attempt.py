"""One trial of one task: prepare, deliver the questions, clean up."""

import asyncio
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchseal import limits
from benchseal.base.concurrency import all_of, first_of
from benchseal.execution.crashes import is_ours, traceback_in
from benchseal.execution.outputs import read_outputs
from benchseal.execution.sandboxes.protocol import GATEWAY, Launch, Outcome, Sandbox, SandboxError
from benchseal.execution.sandboxes.watching import KILLED, Log, was_killed
from benchseal.execution.task_files import files_without_questions, questions_file
from benchseal.gateway.client import Line
from benchseal.gateway.clock import Clock
from benchseal.gateway.server import Server
from benchseal.model import Attempt, Delivery, Harness, Outputs, Question, QuestionTrace, Task

_CLEANUP_SECONDS = 120


@dataclass(frozen=True)
class Stage:
    """What all attempts of a run share."""

    harness: Harness
    sandbox: Sandbox
    delivery: Delivery
    timeout: float
    jobs: asyncio.Semaphore


@dataclass(frozen=True)
class Job:
    task: Task
    trial: int = 1
    state: Path | None = None  # where to keep what `prepare` leaves or, if `primed`, where that already is
    primed: bool = False
    scope: str = field(default_factory=lambda: secrets.token_hex(8))
    answered: Callable[[int], None] = lambda _: None  # is told now and then how many questions have an answer


@dataclass(frozen=True)
class Result:
    """The outputs are under the indexes that the harness saw."""

    attempt: Attempt
    outputs: Outputs
    log: bytes


async def run_attempt(stage: Stage, job: Job, line: Line) -> Result:
    with tempfile.TemporaryDirectory(prefix="benchseal-state-") as scratch:
        async with Server(line) as server:
            work = _Work(stage, job, line, server, Path(scratch))
            try:
                # Whatever the harness would make of an outage, it does not get to finish on one.
                await first_of(work.run(), line.stay_open())
            except SandboxError as error:
                line.fail(str(error))
            await line.close()
    return work.result()


class _Work:
    def __init__(self, stage: Stage, job: Job, line: Line, server: Server, scratch: Path) -> None:
        self.stage, self.job, self.line, self.server, self.scratch = stage, job, line, server, scratch
        self.files = files_without_questions(job.task, stage.harness.settings)
        self.state = (job.state or scratch / "primed") if stage.harness.prepare else None
        self.primed = job.primed
        self.timed_out = False
        self.failures: list[str] = []
        self.traceback = ""  # of a failed `prepare`
        self.log = Log(limits.LOG_BYTES)
        self.seconds: dict[str, float] = {}
        self.answers: dict[int, str] = {}
        self.retrieved: dict[int, tuple[str, ...]] = {}
        self.traces: dict[int, QuestionTrace] = {}

    async def run(self) -> None:
        harness = self.stage.harness
        self.line.clock = Clock(self.stage.timeout)
        if harness.prepare and not self.primed:
            await self._prepare()
        if self.primed or not harness.prepare:
            self.line.phase, started = "answer", time.monotonic()
            await {"batch": self._batch, "stateful": self._stateful, "independent": self._independent}[
                self.stage.delivery
            ]()
            self.seconds["answer"] = time.monotonic() - started
        if harness.cleanup and not self.job.primed:
            self.line.phase, self.line.clock, self.timed_out = "cleanup", Clock(_CLEANUP_SECONDS), False
            if failure := (await self._launch(harness.cleanup, {}, self.state)).failure:
                self.failures.append(f"could not clean up: it {failure}")

    async def _prepare(self) -> None:
        self.line.phase = "prepare"
        if self.state:
            shutil.rmtree(self.state, ignore_errors=True)
        outcome = await self._launch(self.stage.harness.prepare, {}, None, self.state)
        if outcome.failure:
            self._stop_if_ours(outcome.failure, outcome.log)
            self.failures.append(f"failed to prepare, so no question was asked. It {outcome.failure}")
            self.traceback = traceback_in(outcome.log)
        self.primed = not outcome.failure

    async def _batch(self) -> None:
        await self._ask(self.job.task.questions, self.state)

    async def _stateful(self) -> None:
        state = self.state
        for question in self.job.task.questions:
            left = self.scratch / f"after-{question.index}"
            await self._ask([question], state, left)
            if left.exists():
                if state and state != self.state:
                    shutil.rmtree(state)
                state = left

    async def _independent(self) -> None:
        await all_of(*(self._ask([question], self.state) for question in self.job.task.questions))

    async def _ask(self, questions: Sequence[Question], state_from: Path | None, state_to: Path | None = None) -> None:
        outcome = await self._launch(self.stage.harness.answer, questions_file(questions), state_from, state_to)
        outputs, fault = read_outputs(outcome.outputs, [question.index for question in questions])
        self.answers |= outputs.answers
        self.job.answered(len(self.answers))
        self.retrieved |= outputs.retrieved
        self.traces |= outputs.traces
        if failure := outcome.failure or fault:
            self._stop_if_ours(failure, outcome.log)
            self.failures.append(failure)

    def _stop_if_ours(self, failure: str, log: bytes) -> None:
        if is_ours(self.stage.harness, failure, log):
            self.line.fail(
                f"benchseal's own harness {failure.rstrip('.')}. That is not the fault of the system under test. "
                "The attempt's log.txt has more."
            )

    async def _launch(
        self,
        command: tuple[str, ...],
        files: Mapping[str, bytes],
        state_from: Path | None,
        state_to: Path | None = None,
    ) -> Outcome:
        launch = Launch(
            command=command,
            task_files={**self.files, **files},
            scope=self.job.scope,
            deadline=self.line.clock.expired,
            variables={
                "BENCHSEAL_DELIVERY": self.stage.delivery,
                "BENCHSEAL_SANDBOX": self.stage.sandbox.name,
                **self.server.variables(GATEWAY),
            },
            door=self.server.door,
            state_from=state_from if state_from and state_from.exists() else None,
            state_to=state_to,
            answered=self._note_progress,
        )
        async with self.stage.jobs:
            if self.timed_out:
                return Outcome("ran out of time", {}, b"", timed_out=True)
            started = time.monotonic()
            outcome = await self.stage.sandbox.run(launch)
            self.seconds[self.line.phase] = time.monotonic() - started
            if outcome.timed_out:
                self.timed_out = True
                self.line.drop_waiting()
        self.log.add(outcome.log)
        if self.stage.harness.bundled and was_killed(outcome.failure):  # ours never signal themselves
            raise SandboxError(KILLED)
        return outcome

    def _note_progress(self, written: int) -> None:
        """The other deliveries ask one question with each command, and count it when that ends."""
        if self.stage.delivery == "batch" and self.line.phase == "answer":
            self.job.answered(min(written, len(self.job.task.questions)))

    def result(self) -> Result:
        attempt = Attempt(
            task_id=self.job.task.id,
            trial=self.job.trial,
            status="unmeasured" if self.line.failure else "measured",
            reason=self.line.failure or self._own_failure(),
            scope=self.job.scope,
            primed=self.primed,
            prepare_seconds=self.seconds.get("prepare"),
            answer_seconds=self.seconds.get("answer"),
        )
        return Result(attempt, Outputs(self.answers, self.retrieved, self.traces), self.log.kept())

    def _own_failure(self) -> str | None:
        if not self.failures:
            return None
        times = f" ({len(self.failures)} failures in all.)" if len(self.failures) > 1 else ""
        first = self.failures[0]
        return f"The harness {first}{'' if first.endswith(('.', '?', '!')) else '.'}{times}\n{self.traceback}".rstrip()
