"""Put questions to a harness and keep nothing on disk: for sweeps, probes, samples and estimates."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from benchseal.base import console
from benchseal.base.concurrency import run_until_signal, to_the_end
from benchseal.benchmarks.keys import AnswerKey
from benchseal.errors import BenchsealError
from benchseal.execution.attempt import AttemptResult
from benchseal.gateway.gateway import Gateway
from benchseal.gateway.live import Live
from benchseal.gateway.proof import Proof
from benchseal.gateway.record import Record
from benchseal.gateway.usage import Usage
from benchseal.model import Outputs
from benchseal.reporting.figures import usage_line
from benchseal.running.leftovers import clean_up_now, needs_cleanup
from benchseal.running.plan import Plan
from benchseal.running.runner import Job, attempt_all, open_runner
from benchseal.scoring.findings import MOCK, Finding, no_sandbox
from benchseal.scoring.verdict import Verdict, verify_task


@dataclass(frozen=True)
class Asked:
    """A sample that was asked live, with one verdict and one harness's outputs for each key."""

    verdicts: list[Verdict]
    outputs: list[Outputs]
    usage: Usage


def attempt_live(
    plan: Plan,
    keys: Sequence[AnswerKey],
    gateway: Gateway,
    title: str,
    record_for: Callable[[AnswerKey], Record] = lambda _: Record(),
) -> list[AttemptResult]:
    """A result for each key, in order."""
    results: dict[int, AttemptResult] = {}  # by the identity of the key, since a probe asks one task in two forms
    unfinished: dict[str, Job] = {}  # by scope

    def jobs() -> Iterator[Job]:
        for key in keys:
            job = Job(key, record=record_for(key))
            if not gateway.stop_reason:  # or else it writes nothing
                unfinished[job.scope] = job
            yield job

    async def attempt_keys() -> None:
        async def keep(job: Job, result: AttemptResult) -> None:
            results[id(job.key)] = result
            if result.cleaned_up or result.attempt.status == "measured":
                unfinished.pop(job.scope, None)
            advance(len(results), f"{len(results)} of {len(keys)} attempts")

        async with gateway, open_runner(plan, gateway, Proof(plan.harness.bundled)) as runner:
            try:
                with console.progress(title, len(keys)) as advance:
                    await attempt_all(plan, runner, jobs(), keep)
            finally:
                if needs_cleanup(plan) and isinstance(gateway.transport, Live):
                    await to_the_end(clean_up_now(plan, runner, unfinished.values()))

    gateway.transport.check(*plan.access.providers)
    run_until_signal(attempt_keys())
    return [results[id(key)] for key in keys]


def ask_sample(plan: Plan, keys: Sequence[AnswerKey], title: str) -> Asked:
    """Ask and mark these keys' questions. An outage is an error, since part of a sample shows nothing."""
    gateway = plan.gateway(sum(len(key.golds) for key in keys))
    results = attempt_live(plan, keys, gateway, title)
    if lost := next((result.attempt for result in results if result.attempt.status == "unmeasured"), None):
        spent = f" Used so far: {usage_line(gateway.usage)}." if gateway.usage.requests else ""
        raise BenchsealError(f"The sample was not measured, so nothing follows. {lost.reason}{spent}")
    verdicts = [
        verify_task(plan.selection, key, result.outputs.answers, reason=result.attempt.reason)
        for key, result in zip(keys, results, strict=True)
    ]
    return Asked(verdicts, [result.outputs for result in results], gateway.usage)


def live_findings(plan: Plan, usage: Usage) -> Iterator[Finding]:
    """What a run's report would say is wrong with this way of running."""
    if usage.requests and any(provider.backend == "mock" for provider in plan.access.providers):
        yield MOCK
    if plan.sandbox == "none":
        yield no_sandbox(is_bundled=plan.harness.bundled)
