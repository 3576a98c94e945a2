"""Put a plan's tasks to its harness. Runs, replays, probes and estimates all go through here."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext, suppress
from dataclasses import replace
from typing import Any, TypeVar

from benchseal.base.concurrency import all_of, within
from benchseal.benchmarks.keys import AnswerKey
from benchseal.execution.attempt import AttemptResult, AttemptSpec, RunContext, run_attempt
from benchseal.execution.choice import open_sandbox
from benchseal.execution.sandboxes.protocol import Sandbox
from benchseal.gateway.client import Client
from benchseal.model import Outputs
from benchseal.running.plan import Plan

T = TypeVar("T")

_LATEST_START_SECONDS = 6


@asynccontextmanager
async def open_context(plan: Plan) -> AsyncIterator[RunContext]:
    async with open_sandbox(plan.sandbox, plan.harness, plan.caps, plan.private, plan.spec.cluster) as sandbox:
        with _shown(plan, sandbox) as shown:
            jobs = asyncio.Semaphore(plan.jobs)
            yield RunContext(plan.harness, shown, plan.spec.delivery, plan.spec.timeout, jobs, plan.sandbox)


def _shown(plan: Plan, sandbox: Sandbox) -> AbstractContextManager[Sandbox]:
    if not plan.spec.debug:
        return nullcontext(sandbox)
    from benchseal.running.debug import debugging  # Windows has no pseudo-terminals to import

    return debugging(plan, sandbox)


async def attempt_key(plan: Plan, context: RunContext, key: AnswerKey, client: Client, **spec: Any) -> AttemptResult:
    """The harness gets the public half of the key. Its outputs come back under the dataset's indexes."""
    task, index_of = plan.selection.hand_out(key, plan.seed)
    result = await run_attempt(context, AttemptSpec(task, **spec), client)
    outputs = Outputs(
        {index_of[shown]: answer for shown, answer in result.outputs.answers.items()},
        {index_of[shown]: ids for shown, ids in result.outputs.retrieved.items()},
        {index_of[shown]: trace for shown, trace in result.outputs.traces.items()},
    )
    return replace(result, outputs=outputs, calls=result.calls and result.calls.renumbered(index_of))


async def for_each(items: Iterable[T], work: Callable[[T], Awaitable[None]], at_once: int, gap: float = 0) -> None:
    """Items are drawn as they are needed, so memory does not grow with their number.

    The first few start `gap` seconds apart.
    """
    waiting, all_drawn = iter(items), asyncio.Event()

    async def worker(number: int) -> None:
        with suppress(TimeoutError):
            await within(min(gap * number, _LATEST_START_SECONDS), all_drawn.wait())
        for item in waiting:
            await work(item)
        all_drawn.set()

    await all_of(*(worker(number) for number in range(at_once)))
