"""Time and tokens as the gateway measured them. A figure that would cover only some questions is not given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from benchseal.base.words import count
from benchseal.benchmarks.keys import AnswerKey
from benchseal.gateway.questions import QuestionCalls
from benchseal.gateway.record import RecordedCall
from benchseal.gateway.usage import Usage
from benchseal.scoring.report import GatewayFigures, Percentiles
from benchseal.scoring.uncertainty import percentile
from benchseal.stored.folder import RunRecord


class Spent(NamedTuple):
    """By a call as it was first made, without queues and retries, or by all the calls of one question."""

    seconds: float | None
    tokens: int | None

    @classmethod
    def by(cls, call: RecordedCall) -> "Spent":
        usage = call.usage
        return cls(
            call.origin.seconds if call.origin and call.origin.backend != "mock" else None,
            None if usage.requests and not usage.prompt_tokens else usage.prompt_tokens + usage.completion_tokens,
        )


def spent_on(index: int, calls: QuestionCalls, by_call: Mapping[str, Spent]) -> Spent:
    made = [by_call.get(sha256, Spent(None, None)) for sha256 in calls.model_calls.get(index, ())]
    seconds, tokens = [call.seconds for call in made], [call.tokens for call in made]
    return Spent(
        None if None in seconds else sum(filter(None, seconds)) + calls.store_seconds.get(index, 0),
        None if None in tokens else sum(filter(None, tokens)),
    )


@dataclass
class Spending:
    """Of all the questions of a run."""

    by_question: list[Spent] = field(default_factory=list)
    shared: int = 0
    unnamed: int = 0
    unreached: int = 0  # questions with neither a call nor an answer
    has_calls: bool = False
    lacks_tokens: bool = False

    def add(
        self, key: AnswerKey, answers: Mapping[int, str] | None, calls: QuestionCalls, by_call: Mapping[str, Spent]
    ) -> None:
        self.by_question += [spent_on(gold.index, calls, by_call) for gold in key.golds]
        self.shared += calls.shared
        self.unnamed += calls.unnamed
        with_calls = {*calls.model_calls, *calls.store_seconds}
        self.has_calls |= bool(with_calls)
        self.lacks_tokens |= any(call.tokens is None for call in by_call.values())
        if answers is not None:
            self.unreached += len({gold.index for gold in key.golds} - with_calls - answers.keys())

    def why_not_each_question(self) -> str | None:
        if self.unnamed:
            calls = count(self.unnamed, "call")
            return f"the harness named no question for {calls} (see Benchseal-Question in docs/harnesses.md)"
        if self.unreached:
            return f"the harness did not get to {count(self.unreached, 'question')}"
        return None if self.has_calls else "no question took a call to a model or a store"


def gateway_figures(record: RunRecord, usage: Usage, spending: Spending) -> GatewayFigures:
    spent, of_all = spending.by_question, spending.why_not_each_question()
    no_tokens = "the provider did not say how many tokens some calls took" if spending.lacks_tokens else None
    no_ingest = "the run reused a state, whose ingest is not counted" if record.reused_state else None
    seconds, tokens = _percentiles([one.seconds for one in spent]), _percentiles([one.tokens for one in spent])
    trials = record.trials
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
        figures | dict.fromkeys(unknown) | {"shared_calls": spending.shared, "unknown": unknown}
    )


def _percentiles(values: Sequence[float | None]) -> Percentiles | None:
    known = [value for value in values if value is not None]
    if len(known) < len(values):
        return None
    return Percentiles.model_validate({f"p{share}": percentile(known, share) for share in (50, 95)})
