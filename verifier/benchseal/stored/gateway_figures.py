"""Time and tokens as the gateway measured them. A figure that would cover only some questions is not given."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from benchseal.base.words import count
from benchseal.datasets.selection import Selection
from benchseal.gateway.calls import REFUSED
from benchseal.gateway.questions import QuestionCalls
from benchseal.gateway.record import RecordedCall, read_calls
from benchseal.scoring.report import GatewayFigures, Percentiles, Report
from benchseal.scoring.uncertainty import percentile
from benchseal.stored.folder import RunFolder


class Spent(NamedTuple):
    """By one question. Its calls are added up, each as it was first made, without queues and retries."""

    seconds: float | None
    tokens: int | None


def spent_on(index: int, calls: QuestionCalls, record: Mapping[str, RecordedCall]) -> Spent:
    made = [record.get(sha256) for sha256 in calls.model_calls.get(index, ())]
    seconds = [_seconds(call) for call in made]
    tokens = [_tokens(call) for call in made]
    return Spent(
        None if None in seconds else sum(filter(None, seconds)) + calls.store_seconds.get(index, 0),
        None if None in tokens else sum(filter(None, tokens)),
    )


def _seconds(call: RecordedCall | None) -> float | None:
    return call.origin.seconds if call and call.origin and call.origin.backend != "mock" else None


def _tokens(call: RecordedCall | None) -> int | None:
    if not call or (call.usage.requests and not call.usage.prompt_tokens):
        return None
    return call.usage.prompt_tokens + call.usage.completion_tokens


def gateway_figures(report: Report, folder: RunFolder, selection: Selection) -> GatewayFigures | None:
    if not report.complete:
        return None
    spent, shared, unnamed, lost, uncounted, has_calls = [], 0, 0, 0, False, False
    for key, attempt_dir in folder.attempts(selection):
        lines = [call.model_copy(update={"reply": None, "request": None}) for call in read_calls(attempt_dir.calls)]
        uncounted |= any(_tokens(call) is None for call in lines)
        calls = attempt_dir.question_calls() or QuestionCalls(
            unnamed=sum(call.phase == "answer" and call.route != REFUSED for call in lines)
        )
        record, with_calls = {call.sha256: call for call in lines}, {*calls.model_calls, *calls.store_seconds}
        spent += [spent_on(gold.index, calls, record) for gold in key.golds]
        lost += len({gold.index for gold in key.golds} - with_calls - attempt_dir.answers().keys())
        shared, unnamed, has_calls = shared + calls.shared, unnamed + calls.unnamed, has_calls or bool(with_calls)

    of_all = _why_not_each_question(unnamed, lost, has_calls)
    no_tokens = "the provider did not say how many tokens some calls took" if uncounted else None
    no_ingest = "the run reused a state, whose ingest is not counted" if folder.record.reused_state else None
    seconds, tokens = _percentiles([one.seconds for one in spent]), _percentiles([one.tokens for one in spent])
    usage, trials = report.usage, folder.record.trials
    cost = usage.cost_usd if usage.requests else 0
    reasons = {
        "question_seconds": of_all or (not seconds and "some calls have no time, as with a mock or a lost reply"),
        "question_tokens": of_all or (not tokens and "some calls have no count of their tokens"),
        "tokens": no_ingest or no_tokens,
        "cost_usd": no_ingest or (cost is None and "the cost of some calls is unknown (see --prices)"),
    }
    figures = {
        "question_seconds": seconds,
        "question_tokens": tokens,
        "tokens": (usage.prompt_tokens + usage.completion_tokens) / trials,
        "cost_usd": cost and cost / trials,
    }
    unknown = {name: reason for name, reason in reasons.items() if reason}
    return GatewayFigures.model_validate(
        figures | dict.fromkeys(unknown) | {"shared_calls": shared, "unknown": unknown}
    )


def _why_not_each_question(unnamed: int, lost: int, has_calls: bool) -> str | None:
    if unnamed:
        return (
            f"the harness named no question for {count(unnamed, 'call')} (see Benchseal-Question in docs/harnesses.md)"
        )
    if lost:
        return f"the harness did not get to {count(lost, 'question')}"
    return None if has_calls else "no question took a call to a model or a store"


def _percentiles(values: Sequence[float | None]) -> Percentiles | None:
    known = [value for value in values if value is not None]
    if len(known) < len(values):
        return None
    return Percentiles.model_validate({f"p{share}": percentile(known, share) for share in (50, 95)})
