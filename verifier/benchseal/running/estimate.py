"""`--dry-run`: run the harness against a stand-in that counts its requests, and price them."""

from collections.abc import Iterator, Sequence
from itertools import chain

from pydantic import Field

from benchseal.base import console
from benchseal.base.words import count, dollars
from benchseal.benchmarks.benchmark import Case
from benchseal.benchmarks.keys import Gold
from benchseal.datasets.selection import Selection
from benchseal.errors import BenchsealError
from benchseal.execution.attempt import AttemptResult
from benchseal.gateway.call_limits import CallLimits
from benchseal.gateway.calls import CHAT, Call
from benchseal.gateway.estimate import JSON_REPLY_TOKENS, REPLY_TOKENS, Estimator
from benchseal.gateway.gateway import Gateway
from benchseal.gateway.record import Record, RecordedCall
from benchseal.gateway.usage import Usage
from benchseal.judging.controls import answers_of_controls, known_answers
from benchseal.judging.graders import Grader
from benchseal.judging.judge import Answer, cases_of
from benchseal.judging.reuse import reusable
from benchseal.model import Value
from benchseal.reporting.blocks import Block, Heading, Paragraph
from benchseal.reporting.figures import usage_line
from benchseal.running.live import attempt_live
from benchseal.running.plan import Plan

_WORTH_SAYING = 0.99  # of the cost; rounding must not pass for a saving


class Estimate(Value):
    dry_run: bool = True
    questions: int
    trials: int
    usage: Usage  # of the harness and the judges together
    judge_usage: Usage = Field(default_factory=Usage)
    uncached_cost_usd: float | None
    flex_cost_usd: float | None = None  # with --service-tier flex
    notes: tuple[str, ...]


def estimate(plan: Plan) -> Estimate:
    estimator, graders = Estimator(plan.calls), plan.graders
    selection, trials, earlier = plan.selection, plan.spec.trials, plan.earlier
    earlier.say_if_useless(selection, plan.providers)
    rehearsed = trials if earlier.runs else 1  # trials differ only in what they can reuse
    failures: list[str] = []
    unchanged: list[Answer] = []
    likely: list[Answer] = []
    for trial in range(1, rehearsed + 1):
        results = _rehearse(plan, estimator, trial) if plan.access.providers or earlier.runs else {}
        failures += [result.attempt.reason for result in results.values() if result.attempt.reason]
        for key in selection.keys:
            given = results[key.task_id].outputs.answers if results else {}
            same = dict(given.items() & earlier.answers(key.task_id, trial))
            unchanged += (Answer.of(selection, key, g, same[g.index]) for g in key.golds if g.index in same)
            likely += (Answer.of(selection, key, g, _likely(selection, g)) for g in key.golds if g.index not in same)
    repeats = trials // rehearsed
    judging = rehearse_judges(
        plan.calls, selection, graders, cases_of(unchanged), cases_of(likely) * repeats, earlier.of_judges()
    )
    usage = sum([estimator.usage] * repeats, judging.usage)
    return Estimate(
        questions=plan.selection.questions,
        trials=trials,
        usage=usage,
        judge_usage=judging.usage,
        uncached_cost_usd=sum([estimator.uncached] * repeats, judging.uncached).cost_usd,
        flex_cost_usd=sum([estimator.flex] * repeats, judging.flex).cost_usd,
        notes=(*_harness_notes(plan, bool(graders), failures), *control_notes(graders, usage), *caveats(usage)),
    )


def _rehearse(plan: Plan, estimator: Estimator, trial: int) -> dict[str, AttemptResult]:
    console.say("Running the harness against a stand-in, to count its requests.")
    gateway, keys = Gateway(estimator), plan.selection.keys
    results = attempt_live(
        plan, keys, gateway, "Counting", lambda key: Record(reusable=plan.earlier.of_attempt(key.task_id, trial))
    )
    if gateway.stop_reason:
        raise BenchsealError(gateway.stop_reason)
    return {result.attempt.task_id: result for result in results}


def total_of(estimates: Sequence[Estimate]) -> Estimate:
    paying = [each for each in estimates if each.usage.requests]
    return Estimate(
        questions=sum(each.questions for each in estimates),
        trials=max(each.trials for each in estimates),
        usage=sum((each.usage for each in estimates), Usage()),
        judge_usage=sum((each.judge_usage for each in estimates), Usage()),
        uncached_cost_usd=_sum([each.uncached_cost_usd for each in paying]),
        flex_cost_usd=_sum([each.flex_cost_usd or each.usage.cost_usd for each in paying]),
        notes=tuple(dict.fromkeys(note for each in estimates for note in each.notes)),
    )


def _sum(costs: Sequence[float | None]) -> float | None:
    return sum(filter(None, costs)) if costs and None not in costs else None


def rehearse_judges(
    limits: CallLimits,
    selection: Selection,
    graders: Sequence[Grader],
    asked: Sequence[Case] = (),
    likely: Sequence[Case] = (),
    earlier: Sequence[RecordedCall] = (),
) -> Estimator:
    """Count the calls that each judge still has to make. `likely` cases stand for answers that do not exist yet."""
    estimator = Estimator(limits)
    for grader in graders:
        judge, wanted = grader.judge, list(asked)
        if judge.scores_controls:
            paid_for = reusable(grader)
            wanted += (c for c in cases_of(*answers_of_controls(selection).values()) if c.digest not in paid_for)
        if judge.controls:
            wanted += cases_of(*known_answers(selection).values())
        calls = (Call.of_request(CHAT, judge.request(case)) for case in wanted if judge.on(case).correct is None)
        distinct, free = {call.sha256: call for call in calls}, Record(reusable=earlier)
        to_pay = (call for call in distinct.values() if not free.take_reusable(call, grader.provider.server))
        for call in chain(to_pay, (Call.of_request(CHAT, judge.request(case)) for case in likely)):
            estimator.count(call, grader.provider)
    return estimator


def control_notes(graders: Sequence[Grader], usage: Usage) -> Iterator[str]:
    if usage.requests and any(grader.judge.scores_controls for grader in graders):
        yield "The judges' calls include those for the controls, unless an earlier run has paid for them."


def caveats(usage: Usage) -> Iterator[str]:
    if usage.requests:
        yield (
            f"This takes four characters for a token and {REPLY_TOKENS} tokens for a reply, or {JSON_REPLY_TOKENS} "
            "where the harness asks for JSON. Reasoning, and further steps that a real reply leads to, cost more; "
            "--budget is a firm cap."
        )
    if usage.requests and usage.cost_usd is None:
        yield "A model's price is unknown. Give it with --prices FILE."


def _likely(selection: Selection, gold: Gold) -> str:
    return selection.benchmark.right_answer(gold) if gold.answerable else gold.answer or gold.trap or "?"


def _harness_notes(plan: Plan, judged: bool, failures: list[str]) -> Iterator[str]:
    if not plan.access.providers:
        yield "No model is named, so the harness would make no call."
    elif plan.access.services:
        yield "No store was called. Its hits were stand-ins, and its own model calls are not counted."
    if plan.earlier.runs:
        yield f"Only calls to pay for are counted. Those that {plan.spec.reuse_calls} can answer are free."
    if judged:
        yield "Each judge is counted once for every answer. Empty and repeated answers and plain refusals need no call."
    if failures:
        yield f"The estimate may be too low, as the stand-in's replies did not suit every attempt. {failures[0]}"


def estimate_blocks(estimate: Estimate) -> Iterator[Block]:
    yield Heading(
        f"Dry run: {count(estimate.questions, 'question')}, {count(estimate.trials, 'trial')}. No call was made."
    )
    if estimate.usage.requests:
        yield Paragraph(f"Estimate: {usage_line(estimate.usage)}.")
        if 0 < estimate.judge_usage.requests < estimate.usage.requests:
            yield Paragraph(f"Of that, for judges: {usage_line(estimate.judge_usage)}.")
        yield Paragraph(f"If the provider caches nothing, the cost is {dollars(estimate.uncached_cost_usd)}.")
        if (flex := estimate.flex_cost_usd) and flex < _WORTH_SAYING * (estimate.usage.cost_usd or 0):
            yield Paragraph(f"With --service-tier flex it would cost {dollars(flex)}, and take longer.")
    else:
        yield Paragraph("Estimate: no call to pay for.")
    yield from (Paragraph(note, "quiet") for note in estimate.notes)
