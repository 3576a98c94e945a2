"""The one way to run a harness: for runs, replays, probes, sweeps, estimates and improvers."""

import asyncio
import math
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from benchseal import limits
from benchseal.base.concurrency import all_of, within
from benchseal.benchmarks.keys import AnswerKey
from benchseal.execution.attempt import AttemptResult, AttemptSpec, RunContext, new_scope, run_attempt
from benchseal.execution.choice import open_sandbox
from benchseal.execution.sandboxes.protocol import Limits, Sandbox
from benchseal.gateway.access import Access
from benchseal.gateway.client import Client
from benchseal.gateway.gateway import Gateway
from benchseal.gateway.proof import FailedCalls, Proof
from benchseal.gateway.record import Record
from benchseal.model import Outputs
from benchseal.running.plan import Plan
from benchseal.running.setup import Setup
from benchseal.running.unproven import unmeasured_if_unproven
from benchseal.scoring.foreign import ForeignText
from benchseal.stored import migrations

T = TypeVar("T")

_CPU_SECONDS_OF_A_START = 0.25
_LATEST_START_SECONDS = 6


@dataclass(frozen=True)
class Job:
    """One trial of one task."""

    key: AnswerKey
    trial: int = 1
    record: Record = field(default_factory=Record)  # of its calls; by default they are not kept
    scope: str = field(default_factory=new_scope)
    state: Path | None = None  # where to keep what `prepare` leaves or, if `primed`, where that already is
    primed: bool = False
    answered: Callable[[int], None] = lambda _: None  # is told now and then how many questions have an answer
    gateway: Gateway | None = None  # in place of the runner's, as in a replay


@dataclass(frozen=True)
class Runner:
    """An open sandbox, the gateway that its harness calls, and the proof that those calls add up to."""

    context: RunContext
    access: Access
    gateway: Gateway
    proof: Proof | None

    def client(self, record: Record, gateway: Gateway | None = None) -> Client:
        return Client(gateway or self.gateway, self.access, record, proof=self.proof)


@asynccontextmanager
async def open_runner(setup: Setup, gateway: Gateway, proof: Proof | None) -> AsyncIterator[Runner]:
    """Open the sandbox. With no `proof`, as in a replay, every failed call counts against the harness."""
    spec = setup.spec
    caps = Limits(memory=int(spec.sandbox_memory * limits.GB), state=int(spec.sandbox_state * limits.GB))
    async with open_sandbox(setup.sandbox, setup.harness, caps, setup.private, spec.cluster) as sandbox:
        with _shown(setup, sandbox) as shown:
            jobs, timeout = asyncio.Semaphore(setup.jobs), math.inf if spec.debug else spec.timeout
            is_under_test = partial(migrations.logged_as_under_test, setup.harness.kit)
            context = RunContext(setup.harness, shown, spec.delivery, timeout, jobs, setup.sandbox, is_under_test)
            yield Runner(context, setup.access, gateway, proof)


def _shown(setup: Setup, sandbox: Sandbox) -> AbstractContextManager[Sandbox]:
    if not setup.spec.debug:
        return nullcontext(sandbox)
    from benchseal.running.debug import debugging  # Windows has no pseudo-terminals to import

    return debugging(setup, sandbox)


async def attempt_all(
    plan: Plan, runner: Runner, jobs: Iterable[Job], take: Callable[[Job, AttemptResult], Awaitable[None]]
) -> None:
    """Make the attempts, `plan.jobs` at a time, and hand each result to `take` as it ends.

    A failure that lacks proof so far is handed over as unmeasured, so that work which is killed leaves no false zero.
    If later calls prove it, it is handed over again at the end, as measured.
    """
    unproven: list[tuple[Job, AttemptResult, FailedCalls]] = []
    foreign, starts = ForeignText(plan.selection), Starts(is_spaced=bool(plan.access.chat))

    async def work(job: Job) -> None:
        client = runner.client(job.record, job.gateway)
        client.first_call.add_done_callback(lambda _: starts.let_next_start())
        result = await _attempt(plan, runner.context, job, client)
        if result.outputs.traces:
            result = replace(result, outputs=await asyncio.to_thread(foreign.screen, job.key, result.outputs))
        if (so_far := unmeasured_if_unproven(result, client.failed_calls, runner.proof)) is not result:
            unproven.append((job, result, client.failed_calls))
        await take(job, so_far)

    await for_each(jobs, work, plan.jobs, starts)
    for job, result, failed_calls in unproven:
        if unmeasured_if_unproven(result, failed_calls, runner.proof) is result:
            await take(job, result)


async def _attempt(plan: Plan, context: RunContext, job: Job, client: Client) -> AttemptResult:
    """The harness gets the public half of the key. Its outputs come back under the dataset's indexes."""
    task, index_of = plan.selection.hand_out(job.key, plan.seed)
    spec = AttemptSpec(task, job.trial, job.state, job.primed, job.scope, job.answered)
    result = await run_attempt(context, spec, client)
    outputs = Outputs(
        {index_of[shown]: answer for shown, answer in result.outputs.answers.items()},
        {index_of[shown]: ids for shown, ids in result.outputs.retrieved.items()},
        {index_of[shown]: trace for shown, trace in result.outputs.traces.items()},
    )
    return replace(result, outputs=outputs, calls=result.calls and result.calls.renumbered(index_of))


class Starts:
    """Spaces out the first sandboxes. Those that start together share the cores, so all would call the model late."""

    def __init__(self, is_spaced: bool) -> None:
        cores = os.cpu_count() or 1
        self._free_cores = asyncio.Semaphore(cores)
        self._longest_gap = _CPU_SECONDS_OF_A_START / cores if is_spaced else 0

    async def wait_for_turn(self, number: int) -> None:
        """Returns once an earlier sandbox has finished starting, or should have."""
        with suppress(TimeoutError):
            await within(min(self._longest_gap * number, _LATEST_START_SECONDS), self._free_cores.acquire())

    def let_next_start(self) -> None:
        self._free_cores.release()


async def for_each(
    items: Iterable[T], work: Callable[[T], Awaitable[None]], at_once: int, starts: Starts | None = None
) -> None:
    """Do `work` on each item. Items are drawn as they are needed."""
    waiting, starts = iter(items), starts or Starts(is_spaced=False)

    async def worker(number: int) -> None:
        await starts.wait_for_turn(number)
        for item in waiting:
            await work(item)
        starts.let_next_start()

    await all_of(*(worker(number) for number in range(at_once)))
