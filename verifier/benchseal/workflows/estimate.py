"""`--dry-run`: run the harness against a stand-in that counts its requests, and price them."""

from collections.abc import Iterator

from benchseal import console
from benchseal.datasets.keys import AnswerKey
from benchseal.errors import BenchsealError
from benchseal.execution.signals import run_until_signal
from benchseal.gateway.estimate import REPLY_TOKENS, Estimator
from benchseal.gateway.line import Line
from benchseal.gateway.record import Record
from benchseal.model import Usage, Value
from benchseal.workflows.attempts import attempt_key, for_each, open_stage
from benchseal.workflows.plan import Plan


class Estimate(Value):
    dry_run: bool = True
    questions: int
    trials: int
    usage: Usage
    uncached_cost_usd: float | None
    notes: tuple[str, ...]


def estimate(plan: Plan) -> Estimate:
    estimator = Estimator(plan.spec)
    failures: list[str] = []
    if plan.access.providers:
        console.say("Running the harness against a stand-in, to count its requests.")
        failures = run_until_signal(_rehearse(plan, estimator))
    if estimator.stop_reason:
        raise BenchsealError(estimator.stop_reason)
    trials = plan.spec.trials
    return Estimate(
        questions=plan.exam.questions,
        trials=trials,
        usage=sum([estimator.usage] * trials, Usage()),
        uncached_cost_usd=sum([estimator.uncached] * trials, Usage()).cost_usd,
        notes=tuple(_notes(plan, estimator.usage, failures)),
    )


async def _rehearse(plan: Plan, estimator: Estimator) -> list[str]:
    failures = []

    async def attempt(key: AnswerKey) -> None:
        result = await attempt_key(plan, stage, key, Line(estimator, plan.access, Record()))
        failures.extend([result.attempt.reason] if result.attempt.reason else [])

    async with open_stage(plan) as stage:
        await for_each(plan.exam.keys, attempt, plan.jobs)
    return failures


def _notes(plan: Plan, usage: Usage, failures: list[str]) -> Iterator[str]:
    if not plan.access.providers:
        yield "No model is named, so the harness would make no call."
        return
    yield (
        f"This takes four characters for a token and {REPLY_TOKENS} tokens for a reply. "
        "Reasoning, and further steps that a real reply leads to, cost more; --budget is a firm cap."
    )
    if usage.requests and usage.cost_usd is None:
        yield "The model's price is unknown. Give it with --prices FILE."
    if failures:
        yield f"The estimate may be too low, as the stand-in's replies did not suit every attempt. {failures[0]}"
