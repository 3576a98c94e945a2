"""One trial of one task: prepare, deliver the questions, clean up."""

import asyncio
import secrets
import shutil
import tempfile
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from benchseal import limits
from benchseal.base.concurrency import all_of, first_of
from benchseal.execution.crashes import is_ours, traceback_in
from benchseal.execution.outputs import read_outputs
from benchseal.execution.sandboxes.protocol import GATEWAY, Ending, Launch, Outcome, Sandbox, SandboxError
from benchseal.execution.sandboxes.watching import KILLED, Log
from benchseal.execution.task_files import files_without_questions, questions_file
from benchseal.gateway.client import Client
from benchseal.gateway.clock import Clock
from benchseal.gateway.questions import QuestionCalls
from benchseal.gateway.server import Server
from benchseal.model import Attempt, Delivery, Harness, Outputs, Question, QuestionTrace, SandboxName, Task

_CLEANUP_SECONDS = 120


@dataclass(frozen=True)
class RunContext:
    """What all attempts of a run share."""

    harness: Harness
    sandbox: Sandbox
    delivery: Delivery
    timeout: float
    jobs: asyncio.Semaphore
    sandbox_name: SandboxName  # as the harness is told it. A replay keeps the run's, which may shape the requests


def new_scope() -> str:
    return secrets.token_hex(8)


@dataclass(frozen=True)
class AttemptSpec:
    task: Task
    trial: int = 1
    state: Path | None = None  # where to keep what `prepare` leaves or, if `primed`, where that already is
    primed: bool = False
    scope: str = field(default_factory=new_scope)
    answered: Callable[[int], None] = lambda _: None  # is told now and then how many questions have an answer


@dataclass(frozen=True)
class AttemptResult:
    """The outputs are under the indexes that the harness saw."""

    attempt: Attempt
    outputs: Outputs
    log: bytes
    calls: QuestionCalls | None = None
    cleaned_up: bool = False


async def run_attempt(context: RunContext, spec: AttemptSpec, client: Client) -> AttemptResult:
    return await _carry_out(_Work.run, context, spec, client)


async def run_cleanup(context: RunContext, spec: AttemptSpec, client: Client) -> str | None:
    """Only the `cleanup` of an attempt that did not get to it. Returns why it failed, if it did."""
    return (await _carry_out(_Work.clean_up, context, spec, client)).attempt.reason


async def _carry_out(
    job: Callable[["_Work"], Awaitable[None]], context: RunContext, spec: AttemptSpec, client: Client
) -> AttemptResult:
    with ExitStack() as folders:
        async with Server(client) as server:
            work = _Work(context, spec, client, server, folders)
            try:
                # Whatever the harness would make of an outage, it does not get to finish on one.
                await first_of(job(work), client.stay_open())
            except SandboxError as error:
                client.fail(str(error))
            await client.close()
    return work.result()


class _Work:
    def __init__(
        self, context: RunContext, spec: AttemptSpec, client: Client, server: Server, folders: ExitStack
    ) -> None:
        self.context, self.spec, self.client, self.server, self.folders = context, spec, client, server, folders
        self.files = files_without_questions(spec.task, context.harness.settings)
        self.state = (spec.state or self.scratch / "primed") if context.harness.prepare else None
        self.primed = spec.primed
        self.timed_out = self.cleaned_up = False
        self.failures: list[str] = []
        self.traceback = ""  # of a failed `prepare`
        self.log = Log(limits.LOG_BYTES)
        self.seconds: dict[str, float] = {}
        self.answers: dict[int, str] = {}
        self.retrieved: dict[int, tuple[str, ...]] = {}
        self.traces: dict[int, QuestionTrace] = {}

    @cached_property
    def scratch(self) -> Path:
        """For states that are not kept. Most attempts have none."""
        return Path(self.folders.enter_context(tempfile.TemporaryDirectory(prefix="benchseal-state-")))

    async def run(self) -> None:
        harness = self.context.harness
        self.client.clock = Clock(self.context.timeout)
        if harness.prepare and not self.primed:
            await self._prepare()
        if self.primed or not harness.prepare:
            self.client.phase, started = "answer", time.monotonic()
            await {"batch": self._batch, "stateful": self._stateful, "independent": self._independent}[
                self.context.delivery
            ]()
            self.seconds["answer"] = time.monotonic() - started
        if harness.cleanup and not self.spec.primed:
            await self.clean_up()

    async def clean_up(self) -> None:
        self.client.phase, self.client.clock, self.timed_out = "cleanup", Clock(_CLEANUP_SECONDS), False
        if failure := (await self._launch(self.context.harness.cleanup, (), self.state)).failure:
            self.failures.append(f"could not clean up: it {failure}")
        self.cleaned_up = not (failure or self.client.failure)

    async def _prepare(self) -> None:
        self.client.phase = "prepare"
        if self.state:
            shutil.rmtree(self.state, ignore_errors=True)
        outcome = await self._launch(self.context.harness.prepare, (), None, self.state)
        if outcome.failure:
            self._stop_if_ours(outcome)
            self.failures.append(f"failed to prepare, so no question was asked. It {outcome.failure}")
            self.traceback = traceback_in(outcome.log)
        self.primed = not outcome.failure

    async def _batch(self) -> None:
        await self._ask(self.spec.task.questions, self.state)

    async def _stateful(self) -> None:
        state = self.state
        for question in self.spec.task.questions:
            left = self.scratch / f"after-{question.index}"
            await self._ask([question], state, left)
            if left.exists():
                if state and state != self.state:
                    shutil.rmtree(state)
                state = left

    async def _independent(self) -> None:
        await all_of(*(self._ask([question], self.state) for question in self.spec.task.questions))

    async def _ask(self, questions: Sequence[Question], state_from: Path | None, state_to: Path | None = None) -> None:
        outcome = await self._launch(self.context.harness.answer, questions, state_from, state_to)
        outputs, fault = read_outputs(outcome.outputs, [question.index for question in questions])
        self.answers |= outputs.answers
        self.spec.answered(len(self.answers))
        self.retrieved |= outputs.retrieved
        self.traces |= outputs.traces
        if failure := (outcome := outcome.spoiled(fault)).failure:
            self._stop_if_ours(outcome)
            self.failures.append(failure)

    def _stop_if_ours(self, outcome: Outcome) -> None:
        if (failure := outcome.failure) and is_ours(self.context.harness, outcome.ending):
            self.client.fail(
                f"benchseal's own harness {failure.rstrip('.')}. That is not the fault of the system under test. "
                "The attempt's log.txt has more."
            )

    async def _launch(
        self,
        command: tuple[str, ...],
        questions: Sequence[Question],
        state_from: Path | None,
        state_to: Path | None = None,
    ) -> Outcome:
        indexes = [question.index for question in questions]
        launch = Launch(
            command=command,
            task_files={**self.files, **(questions_file(questions) if questions else {})},
            scope=self.spec.scope,
            deadline=self.client.clock.expired,
            variables={
                "BENCHSEAL_DELIVERY": self.context.delivery,
                "BENCHSEAL_SANDBOX": self.context.sandbox_name,
                **self.server.variables(GATEWAY, indexes),
            },
            door=self.server.door(indexes),
            state_from=state_from if state_from and state_from.exists() else None,
            state_to=state_to,
            answered=self._note_progress,
        )
        async with self.context.jobs:
            if self.timed_out:
                return Outcome("ran out of time", {}, b"", Ending.TIMED_OUT)
            started = time.monotonic()
            outcome = await self.context.sandbox.run(launch)
            self.seconds[self.client.phase] = time.monotonic() - started
            if outcome.ending is Ending.TIMED_OUT:
                self.timed_out = True
                self.client.drop_waiting()
        self.log.add(outcome.log)
        if self.context.harness.bundled and outcome.ending is Ending.KILLED:  # ours never signal themselves
            raise SandboxError(KILLED)
        return outcome

    def _note_progress(self, written: int) -> None:
        """The other deliveries ask one question with each command, and count it when that ends."""
        if self.context.delivery == "batch" and self.client.phase == "answer":
            self.spec.answered(min(written, len(self.spec.task.questions)))

    def result(self) -> AttemptResult:
        attempt = Attempt(
            task_id=self.spec.task.id,
            trial=self.spec.trial,
            status="unmeasured" if self.client.failure else "measured",
            reason=self.client.failure or self._own_failure(),
            scope=self.spec.scope,
            primed=self.primed,
            prepare_seconds=self.seconds.get("prepare"),
            answer_seconds=self.seconds.get("answer"),
        )
        outputs = Outputs(self.answers, self.retrieved, self.traces)
        return AttemptResult(attempt, outputs, self.log.kept(), self.client.by_question.result(), self.cleaned_up)

    def _own_failure(self) -> str | None:
        if not self.failures:
            return None
        times = f" ({len(self.failures)} failures in all.)" if len(self.failures) > 1 else ""
        first = self.failures[0]
        return f"The harness {first}{'' if first.endswith(('.', '?', '!')) else '.'}{times}\n{self.traceback}".rstrip()
