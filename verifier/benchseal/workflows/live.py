"""Put a few questions to a harness, live, and keep nothing on disk."""

from collections.abc import Sequence

from benchseal import console
from benchseal.datasets.keys import AnswerKey
from benchseal.errors import BenchsealError
from benchseal.execution.signals import run_until_signal
from benchseal.gateway.gateway import Gateway
from benchseal.gateway.line import Line
from benchseal.gateway.record import Record
from benchseal.model import Usage
from benchseal.reporting.figures import usage_line
from benchseal.scoring.verdict import Verdict, verify_task
from benchseal.workflows.attempts import attempt_key, for_each, open_stage
from benchseal.workflows.plan import Plan


def ask_live(plan: Plan, keys: Sequence[AnswerKey], title: str) -> tuple[list[Verdict], Usage]:
    """A verdict for each key, in order. An outage is an error, since part of a sample shows nothing."""
    return run_until_signal(_ask(plan, keys, title))


async def _ask(plan: Plan, keys: Sequence[AnswerKey], title: str) -> tuple[list[Verdict], Usage]:
    verdicts: dict[int, Verdict] = {}

    async def attempt(position: int) -> None:
        result = await attempt_key(plan, stage, keys[position], Line(gateway, plan.access, Record()))
        if result.attempt.status == "unmeasured":
            spent = f" Used so far: {usage_line(gateway.usage)}." if gateway.usage.requests else ""
            raise BenchsealError(f"The sample was not measured, so nothing follows. {result.attempt.reason}{spent}")
        verdicts[position] = verify_task(
            plan.exam, keys[position], result.outputs.answers, reason=result.attempt.reason
        )
        advance(len(verdicts), f"{len(verdicts)} of {len(keys)} attempts")

    async with Gateway(plan.spec) as gateway:
        gateway.check(*plan.access.providers)
        async with open_stage(plan) as stage:
            with console.progress(title, len(keys)) as advance:
                await for_each(range(len(keys)), attempt, plan.jobs)
    return [verdicts[position] for position in range(len(keys))], gateway.usage
