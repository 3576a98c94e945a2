"""The names that `bundles/replay.py` and `perf/independent.py` use until they have moved to `runner.py`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from benchseal.benchmarks.keys import AnswerKey
from benchseal.execution.attempt import AttemptResult, RunContext
from benchseal.gateway.client import Client
from benchseal.running.plan import Plan
from benchseal.running.runner import Job, _attempt, open_runner
from benchseal.running.runner import for_each as for_each


@asynccontextmanager
async def open_context(plan: Plan) -> AsyncIterator[RunContext]:
    async with open_runner(plan, plan.gateway(), None) as runner:
        yield runner.context


async def attempt_key(plan: Plan, context: RunContext, key: AnswerKey, client: Client, **job: Any) -> AttemptResult:
    return await _attempt(plan, context, Job(key, **job), client)
