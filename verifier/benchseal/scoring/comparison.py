"""The paired difference between two results. It needs their reports and nothing else."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean
from typing import Literal

from pydantic import Field

from benchseal.datasets.dataset import DatasetRef
from benchseal.errors import UsageError
from benchseal.model import Stored, Value
from benchseal.scoring.comparable import unlike, unshared_faults
from benchseal.scoring.findings import Finding
from benchseal.scoring.gates import Gate, Limit, check_limit
from benchseal.scoring.measures import Named, measure
from benchseal.scoring.report import Failures, Report, first_failure, refuse_debug_runs
from benchseal.scoring.scores import ScoreField
from benchseal.scoring.tables import ScoreTable, grouped, question_id
from benchseal.scoring.uncertainty import (
    LEVEL,
    MOST_FOR_EXACT_TEST,
    ONE_CONVERSATION,
    Interval,
    difference_interval,
    sign_flip_p_value,
)

_ROUNDING = 1e-9


class Side(Value):
    name: str
    subject: str
    signature: str
    mean: float | None
    interval: Interval | None
    findings: tuple[Finding, ...] = ()
    failed: Failures | None = None
    failure: str | None = None  # the first reason that the harness gave
    large_share: float | None = None  # of the conversation, if it retrieves a third or more


class Difference(Value):
    """B minus A, over the same questions."""

    questions: int
    a: float
    b: float
    difference: float
    interval: Interval | None


class Change(Value):
    question_id: str
    category: str
    a: float
    b: float

    @property
    def gain(self) -> float:
        return self.b - self.a


class Comparison(Stored):
    """After an outage there is no difference. `reason` says what was not measured, or which finding fails the gates."""

    metric: str
    dataset: DatasetRef
    on: str  # the id of a score, recall, answerable or a category
    measure: str  # the same in words
    score: ScoreField
    a: Side
    b: Side
    outcome: Literal["compared", "pass", "regression", "unknown", "outage"]  # the middle three need a limit
    reason: str | None = None
    max_drop: float | None = None
    gates: tuple[Gate, ...] = ()
    versions: tuple[str, ...] | None = None  # that differ; null unless both recorded theirs
    questions: int = 0
    difference: float | None = None
    interval: Interval | None = None
    p_value: float | None = None
    won: tuple[Change, ...] = ()  # B scores higher; the largest change comes first
    lost: tuple[Change, ...] = ()
    categories: dict[str, Difference] = Field(default_factory=dict)
    conversations: dict[str, Difference] = Field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def has_one_question_each(self) -> bool:
        return self.questions == len(self.conversations)

    @property
    def fell_too_far(self) -> bool:
        return self.max_drop is not None and (self.difference or 0) < -self.max_drop - _ROUNDING

    @property
    def holds(self) -> bool:
        return self.outcome in ("compared", "pass")


def compare(
    a: Report,
    b: Report,
    names: tuple[str, str] = ("A", "B"),
    on: str | None = None,
    max_drop: float | None = None,
    limits: Sequence[Limit] = (),
) -> Comparison:
    refuse_debug_runs(zip(names, (a, b), strict=True))
    if obstacle := unlike(a, b):
        raise UsageError(f"{names[0]} and {names[1]} cannot be compared: {obstacle}. Run both in the same way.")
    sides = Named(names[0], a), Named(names[1], b)
    on = on or a.lead.id
    measured = measure(on, sides)
    first, second = (_side(side, table) for side, table in zip(sides, measured.tables, strict=True))
    of_both = partial(
        Comparison,
        metric=a.metric,
        dataset=a.dataset,
        on=on,
        measure=measured.title,
        score=measured.score,
        a=first,
        b=second,
        max_drop=max_drop,
        versions=tuple(a.environment.changes_to(b.environment)) if a.environment and b.environment else None,
    )
    if measured.outage:
        return of_both(outcome="outage", reason=measured.outage)
    changes = _changes(*measured.tables)
    overall, groups = _difference(changes), _gains(changes)
    by_category = grouped(changes, lambda change: change.category)
    largest_first = sorted(changes, key=lambda change: -abs(change.gain))
    comparison = of_both(
        outcome="compared",
        gates=tuple(check_limit(limit, *sides) for limit in limits),
        questions=overall.questions,
        difference=overall.difference,
        interval=overall.interval,
        p_value=sign_flip_p_value(groups) if len(groups) > 1 else None,
        won=tuple(change for change in largest_first if change.gain > _ROUNDING),
        lost=tuple(change for change in largest_first if change.gain < -_ROUNDING),
        categories={name: _difference(by_category[name]) for name in a.categories if name in by_category},
        conversations={name: _difference(part) for name, part in _by_conversation(changes).items()},
        notes=measured.warnings
        + _limits_of_the_test(len(groups), "questions" if a.has_one_question_each else "conversations"),
    )
    outcomes = {gate.outcome for gate in comparison.gates}
    if max_drop is not None:
        outcomes.add("regression" if comparison.fell_too_far else "pass")
    reason = _why_no_pass(sides) if outcomes else None
    outcomes |= {"unknown"} if reason else set()
    worst = next((outcome for outcome in ("regression", "unknown", "pass") if outcome in outcomes), "compared")
    return comparison.model_copy(update={"outcome": worst, "reason": reason})


def _why_no_pass(sides: tuple[Named, Named]) -> str | None:
    codes = unshared_faults(*(side.report for side in sides))
    faults = [
        f"Only {name} has the finding {fault.code}. {fault.message}"
        for name, report in sides
        for fault in report.unranking
        if fault.code in codes
    ]
    return " ".join(faults) or None


def _side(side: Named, table: ScoreTable) -> Side:
    return Side(
        name=side.name,
        subject=side.report.subject,
        signature=side.report.signature,
        mean=table.group().mean,
        interval=table.interval(),
        findings=side.report.findings,
        failed=side.report.failed,
        failure=first_failure(side.report),
        large_share=side.report.retrieval and side.report.retrieval.large_share,
    )


def _changes(a: ScoreTable, b: ScoreTable) -> list[Change]:
    after = {(row.task_id, row.number): row.score for row in b.rows}
    return [
        Change(question_id=question_id(task_id, index), category=category, a=score, b=after[task_id, index])
        for task_id, index, category, _, score in a.rows
    ]


def _difference(changes: Sequence[Change]) -> Difference:
    return Difference(
        questions=len(changes),
        a=fmean(change.a for change in changes),
        b=fmean(change.b for change in changes),
        difference=fmean(change.gain for change in changes),
        interval=difference_interval(_gains(changes)),
    )


def _by_conversation(changes: Sequence[Change]) -> dict[str, list[Change]]:
    return grouped(changes, lambda change: change.question_id.rpartition("/")[0])


def _gains(changes: Sequence[Change]) -> list[list[float]]:
    return [[change.gain for change in part] for part in _by_conversation(changes).values()]


def _limits_of_the_test(conversations: int, unit: str) -> tuple[str, ...]:
    if conversations == 1:
        return (ONE_CONVERSATION,)
    if conversations > MOST_FOR_EXACT_TEST:
        return (f"With over {MOST_FOR_EXACT_TEST} {unit}, the p-value comes from a random sample of the flips.",)
    if (lowest := 2 / 2**conversations) > 1 - LEVEL:
        return (f"With {conversations} {unit} no p-value can be under {lowest:g}, however large the difference.",)
    return ()
