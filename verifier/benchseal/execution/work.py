"""What an attempt is given, what it keeps while it runs, and what it comes to."""

import asyncio
import secrets
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from pathlib import Path

from benchseal import limits
from benchseal.execution.crashes import stop_if_killed
from benchseal.execution.outputs import read_outputs
from benchseal.execution.sandboxes.protocol import GATEWAY, Ending, Launch, Outcome, Sandbox
from benchseal.execution.sandboxes.watching import Log
from benchseal.execution.task_files import MadeWhenRead, files_without_questions, questions_file
from benchseal.gateway.client import Client
from benchseal.gateway.clock import Clock
from benchseal.gateway.questions import QuestionCalls
from benchseal.gateway.server import Server
from benchseal.model import Attempt, Delivery, Failure, Harness, Outputs, Question, QuestionTrace, SandboxName, Task

FAILURE_OF: Mapping[Ending, Failure] = {
    Ending.CLEAN: "crash",  # it exited before its work was done
    Ending.CRASHED: "crash",
    Ending.KILLED: "crash",
    Ending.REPORTED: "questions",
    Ending.TIMED_OUT: "time",
    Ending.OVER_LIMIT: "limit",
    Ending.BAD_FILES: "outputs",
}


@dataclass(frozen=True)
class RunContext:
    """What all attempts of a run share."""

    harness: Harness
    sandbox: Sandbox
    delivery: Delivery
    timeout: float
    jobs: asyncio.Semaphore
    sandbox_name: SandboxName  # as the harness is told it. A replay keeps the run's, which may shape the requests
    # An older run's kit has no exit code for a failure of the model or the memory, and says so in the log.
    logged_as_under_test: Callable[[bytes], bool] = lambda log: False


def new_scope() -> str:
    return secrets.token_hex(8)


@dataclass(frozen=True)
class AttemptSpec:
    task: Task
    trial: int = 1
    state: Path | None = None  # where to keep what the ingest leaves or, if `primed`, where that already is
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


class Work:
    """An attempt that is under way."""

    def __init__(
        self, context: RunContext, spec: AttemptSpec, client: Client, server: Server, folders: ExitStack
    ) -> None:
        self.context, self.spec, self.client, self._server, self._folders = context, spec, client, server, folders
        self.primed = spec.primed
        self.is_over = False  # no more commands are started until there is a new clock
        self.cleaned_up = False
        self.launched = time.monotonic()  # when the latest command got its sandbox
        self.prepare_seconds: float | None = None
        self.answer_seconds: float | None = None
        self.store_version: str | None = None
        self.traceback = ""  # of a failed ingest
        self.log = Log(limits.LOG_BYTES)
        self.answers: dict[int, str] = {}
        self.traces: dict[int, QuestionTrace] = {}
        self._retrieved: dict[int, tuple[str, ...]] = {}
        self._failures: list[tuple[Failure, str]] = []
        self._our_failure: str | None = None

    @cached_property
    def scratch(self) -> Path:
        """For states that are not kept. Most attempts have none."""
        return Path(self._folders.enter_context(tempfile.TemporaryDirectory(prefix="benchseal-state-")))

    @cached_property
    def state(self) -> Path:
        return self.spec.state or self.scratch / "primed"

    def allow(self, seconds: float) -> None:
        """Starts a new clock. A run with no time limit has none on any step."""
        task = self.spec.task
        items = len(task.questions) + sum(len(session.turns) for session in task.conversation.sessions)
        self.client.clock, self.is_over = Clock(inf if self.context.timeout == inf else seconds, items), False

    def launch(
        self, command: tuple[str, ...], questions: Sequence[Question], state_from: Path | None, state_to: Path | None
    ) -> Launch:
        """A command for these questions. They are in its files, unless it is handed them as operations."""

        def files() -> dict[str, bytes]:
            harness = self.context.harness
            asked = questions_file(questions) if questions and not harness.operations else {}
            return files_without_questions(self.spec.task, harness.settings) | asked

        indexes = [question.index for question in questions]
        before, most = len(self.answers), len(self.spec.task.questions)
        return Launch(
            command=command,
            task_files=MadeWhenRead(files),
            scope=self.spec.scope,
            deadline=self.client.clock.expired,
            variables={
                "BENCHSEAL_DELIVERY": self.context.delivery,
                "BENCHSEAL_SANDBOX": self.context.sandbox_name,
                **self._server.variables(GATEWAY, indexes),
            },
            door=self._server.door(indexes),
            state_from=state_from if state_from and state_from.exists() else None,
            state_to=state_to,
            # A command with one question counts when it ends.
            answered=lambda written: self.spec.answered(min(before + written, most)) if len(indexes) > 1 else None,
        )

    async def run(self, launch: Launch) -> Outcome:
        clock = self.client.clock
        async with self.context.jobs:
            if self.is_over:
                return Outcome(clock.excess or "ran out of time", {}, b"", Ending.TIMED_OUT)
            self.launched = time.monotonic()
            outcome = await self.context.sandbox.run(launch)
            if outcome.ending is Ending.TIMED_OUT and (clock.left <= 0 or clock.excess):
                outcome, self.is_over = replace(outcome, failure=clock.excess or outcome.failure), True
                self.client.drop_waiting()
        self.log.add(outcome.log)
        stop_if_killed(self.context.harness, outcome.ending)
        return outcome

    def take_outputs(self, outcome: Outcome, questions: Sequence[Question]) -> str | None:
        """Returns what is wrong with the answers' file, if anything."""
        outputs, fault = read_outputs(outcome.outputs, [question.index for question in questions])
        self.answers |= outputs.answers
        self._retrieved |= outputs.retrieved
        self.traces |= outputs.traces
        self.spec.answered(len(self.answers))
        return fault

    def fail(self, kind: Failure, what: str, *, ours: bool = False) -> None:
        """`what` completes the sentence "The harness ...". A failure of ours leaves the attempt unmeasured."""
        if ours and not self._our_failure:
            self._our_failure = (
                f"benchseal's own harness {what.rstrip('.')}. That is not the fault of the system under test. "
                "The attempt's log.txt has more."
            )
        self.is_over |= ours
        lead = "failed to prepare, so no question was asked. It " if kind == "ingest" else ""
        self._failures.append((kind, lead + what))

    def result(self) -> AttemptResult:
        unproven = self._our_failure or self.client.failure
        attempt = Attempt(
            task_id=self.spec.task.id,
            trial=self.spec.trial,
            status="unmeasured" if unproven else "measured",
            reason=unproven or self._own_failure(),
            failure=self._failures[0][0] if self._failures and not unproven else None,
            scope=self.spec.scope,
            primed=self.primed,
            prepare_seconds=self.prepare_seconds,
            answer_seconds=self.answer_seconds,
            store_version=self.store_version,
        )
        outputs = Outputs(self.answers, self._retrieved, self.traces)
        return AttemptResult(attempt, outputs, self.log.kept(), self.client.by_question.result(), self.cleaned_up)

    def _own_failure(self) -> str | None:
        if not self._failures:
            return None
        times = f" ({len(self._failures)} failures in all.)" if len(self._failures) > 1 else ""
        _, first = self._failures[0]
        return f"The harness {first}{'' if first.endswith(('.', '?', '!')) else '.'}{times}\n{self.traceback}".rstrip()
