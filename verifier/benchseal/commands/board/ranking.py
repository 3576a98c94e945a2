"""A leaderboard: a rollup with more columns. A row follows from its own entry, and the controls from the dataset."""

from collections.abc import Mapping, Sequence
from typing import Literal

from benchseal.benchmarks.benchmark import UNKNOWN
from benchseal.benchmarks.keys import sample_id_of
from benchseal.bundles.levels import Level
from benchseal.imported.report import ImportedReport
from benchseal.model import Stored, Value
from benchseal.scoring.findings import Finding
from benchseal.scoring.report import CrossCheck, Failures, Report
from benchseal.scoring.rollup import Ranking, rank_of, roll_up
from benchseal.scoring.uncertainty import Interval


class Standing(Value):
    """A row. A control has no rank and no level."""

    name: str
    rank: int | None = None
    score: float
    interval: Interval | None = None
    conversation_mean: float | None = None
    conversation_interval: Interval | None = None
    cross_check: CrossCheck | None = None
    own_accuracy: float | None = None  # by an imported file's own verdicts
    judged_controls: dict[str, float | None] | None = None  # by the verdicts in this entry, which no other shares
    failed: Failures | None = None
    level: Level | None = None
    model: str | None = None
    cost_usd: float | None = None
    findings: tuple[Finding, ...] = ()
    signature: str | None = None


class BoardTable(Value):
    dataset: str
    declares_held_out: bool
    held_out_split: bool  # these are the questions that the dataset holds out
    metric: str
    presentation: str
    ranked_by: Literal["question_micro_mean", "accuracy", "answerable"]  # what each row's `score` is
    measure: str  # the same in words
    ordered_by: Literal["score", "cross_check"]  # what the ranks follow
    judge: str | None = None  # whose accuracy that is
    questions: int
    conversations: tuple[str, ...]
    rows: tuple[Standing, ...]


class Unranked(Value):
    """One that could be read keeps its figures and findings."""

    name: str
    reason: str
    score: float | None = None
    own_accuracy: float | None = None
    findings: tuple[Finding, ...] = ()


class Board(Stored):
    rankings: tuple[BoardTable, ...]
    unranked: tuple[Unranked, ...]


def build_board(reports: Mapping[str, Report], unranked: Sequence[Unranked]) -> Board:
    tables = [_table(ranking) for ranking in roll_up(reports).rankings] if reports else []
    return Board(
        rankings=tuple(sorted(tables, key=lambda table: (-table.questions, table.metric))),
        unranked=tuple(sorted(unranked, key=lambda entry: entry.name)),
    )


def own_accuracy(report: Report) -> float | None:
    return report.claimed.stored_accuracy if isinstance(report, ImportedReport) else None


def _table(ranking: Ranking) -> BoardTable:
    """All that the table takes from its first entry follows from the questions, which the entries share."""
    reports = {entry.name: entry.report for entry in ranking.entries}
    first = ranking.entries[0].report
    # Other tools were never told to answer briefly, so F1 would order them by the length of their answers.
    by_cross_check = first.presentation == UNKNOWN and first.lead.id == "f1"
    places = {name: _accepted(one) if by_cross_check else one.lead.overall.mean or 0 for name, one in reports.items()}
    rows = [(place, _standing(name, reports[name], rank_of(place, places.values()))) for name, place in places.items()]
    for name, means in () if ranking.judge else first.controls.items():
        mean = means.question_micro_mean or 0
        rows.insert(0, (mean, Standing(name=f"{name} control", score=mean, conversation_mean=means.conversation_mean)))
    return BoardTable(
        dataset=first.dataset.title,
        declares_held_out=first.declares_held_out,
        held_out_split=first.held_out_split,
        metric=ranking.metric,
        presentation=first.presentation,
        ranked_by="accuracy" if ranking.judge else "answerable" if first.partial else "question_micro_mean",
        measure=first.lead.unit if first.partial else first.lead.title,
        ordered_by="cross_check" if by_cross_check else "score",
        judge=ranking.judge,
        questions=ranking.questions,
        conversations=tuple(map(sample_id_of, first.tasks)),
        rows=tuple(row for _, row in sorted(rows, key=lambda row: -row[0])),
    )


def _accepted(report: Report) -> float:
    """The share of all answers that the cross-check accepts, so that one which it cannot mark gains nothing."""
    checked = report.cross_check
    return round((checked.accuracy or 0) * checked.questions, 6) / report.questions if checked else 0


def _standing(name: str, report: Report, rank: int) -> Standing:
    lead = report.lead
    return Standing(
        name=name,
        rank=rank,
        score=lead.overall.mean or 0,
        interval=lead.overall.interval,
        conversation_mean=None if report.partial else report.conversation_mean,
        conversation_interval=None if report.partial else report.intervals.get("conversation_mean"),
        cross_check=report.cross_check,
        own_accuracy=own_accuracy(report),
        judged_controls=dict(lead.controls) if lead.judge else None,
        failed=report.failed,
        level="rescored",
        model=report.run and (report.run.model or "none"),
        cost_usd=_whole_cost(report),
        findings=report.findings,
        signature=report.signature,
    )


def _whole_cost(report: Report) -> float | None:
    """A run that reused a state must not look cheaper than the one that paid for the ingest."""
    if report.gateway and report.gateway.cost_usd is None:
        return None
    return 0 if report.run and not report.usage.requests else report.usage.cost_usd
