"""Put questions to a harness and keep nothing on disk: for sweeps, probes, samples and estimates."""

from collections.abc import Callable, Sequence

from benchseal.base import console
from benchseal.base.concurrency import run_until_signal
from benchseal.benchmarks.keys import AnswerKey
from benchseal.errors import BenchsealError
from benchseal.execution.attempt import AttemptResult
from benchseal.gateway.client import Client
from benchseal.gateway.gateway import Gateway
from benchseal.gateway.live import live_gateway
from benchseal.gateway.proof import FailedCalls, Proof
from benchseal.gateway.record import Record
from benchseal.gateway.usage import Usage
from benchseal.reporting.figures import usage_line
from benchseal.running.attempts import attempt_key, for_each, open_context
from benchseal.running.plan import Plan
from benchseal.running.unproven import unmeasured_if_unproven
from benchseal.scoring.verdict import Verdict, verify_task


def attempt_live(
    plan: Plan,
    keys: Sequence[AnswerKey],
    gateway: Gateway,
    title: str,
    record_for: Callable[[AnswerKey], Record] = lambda _: Record(),
) -> list[AttemptResult]:
    """A result for each key, in order."""
    results: dict[int, tuple[AttemptResult, FailedCalls]] = {}
    proof = Proof(plan.harness.bundled)

    async def attempt_all() -> None:
        async def attempt(position: int) -> None:
            client = Client(gateway, plan.access, record_for(keys[position]), proof=proof)
            results[position] = await attempt_key(plan, context, keys[position], client), client.failed_calls
            advance(len(results), f"{len(results)} of {len(keys)} attempts")

        async with gateway, open_context(plan) as context:
            with console.progress(title, len(keys)) as advance:
                await for_each(range(len(keys)), attempt, plan.jobs)

    gateway.transport.check(*plan.access.providers)
    run_until_signal(attempt_all())
    return [unmeasured_if_unproven(*results[position], proof) for position in range(len(keys))]


def ask_live(plan: Plan, keys: Sequence[AnswerKey], title: str) -> tuple[list[Verdict], Usage]:
    """A verdict for each key, in order. An outage is an error, since part of a sample shows nothing."""
    gateway = live_gateway(plan.spec)
    results = attempt_live(plan, keys, gateway, title)
    if lost := next((result.attempt for result in results if result.attempt.status == "unmeasured"), None):
        spent = f" Used so far: {usage_line(gateway.usage)}." if gateway.usage.requests else ""
        raise BenchsealError(f"The sample was not measured, so nothing follows. {lost.reason}{spent}")
    verdicts = [
        verify_task(plan.selection, key, result.outputs.answers, reason=result.attempt.reason)
        for key, result in zip(keys, results, strict=True)
    ]
    return verdicts, gateway.usage
