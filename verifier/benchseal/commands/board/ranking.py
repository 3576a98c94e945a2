"""A leaderboard. Results share a table only if their data, metric, questions and judge are the same."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from benchseal.bundles.manifest import BundleReport, Level
from benchseal.datasets.selection import Selection
from benchseal.imported.report import ImportedReport
from benchseal.model import Stored, Value
from benchseal.scoring.findings import Finding
from benchseal.scoring.measures import unreliability_of
from benchseal.scoring.report import CrossCheck, Failures, Means, Report
from benchseal.scoring.rollup import rank_of
from benchseal.scoring.summary import control_means
from benchseal.scoring.uncertainty import Interval

Figure = Literal["question_micro_mean", "accuracy", "answerable"]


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
    failed: Failures | None = None
    level: Level | None = None
    model: str | None = None
    cost_usd: float | None = None
    findings: tuple[Finding, ...] = ()
    judge_warning: str | None = None
    signature: str | None = None


class BoardTable(Value):
    dataset: str
    declares_held_out: bool
    held_out_split: bool  # every entry is a run on that pool
    metric: str
    ranked_by: Figure  # what each row's `score` is
    ordered_by: Literal["score", "cross_check"]  # what the ranks follow
    judge: str | None = None  # whose accuracy that is
    questions: int
    conversations: tuple[str, ...]
    rows: tuple[Standing, ...]


class Unranked(Value):
    name: str
    reason: str


class Board(Stored):
    rankings: tuple[BoardTable, ...]
    unranked: tuple[Unranked, ...]


@dataclass(frozen=True)
class Submission:
    name: str
    selection: Selection
    report: Report
    findings: tuple[Finding, ...]

    @property
    def ranked_by(self) -> Figure:
        headline = self.report.headline
        return headline.name if self.report.complete or headline.is_judged else "answerable"

    @property
    def figure(self) -> tuple[float | None, Interval | None]:
        if self.ranked_by == "answerable":
            return self.report.answerable.mean, self.report.intervals.get("answerable")
        return self.report.headline.value, self.report.headline.interval

    @property
    def cross_checked(self) -> float:
        """How many answers the cross-check accepts, so that one which it cannot mark gains nothing."""
        checked = self.report.cross_check
        return round((checked.accuracy or 0) * checked.questions, 6) if checked else 0

    @property
    def ranked_selection(self) -> Selection:
        if self.report.complete:
            return self.selection
        keys = (replace(key, golds=tuple(gold for gold in key.golds if gold.answerable)) for key in self.selection.keys)
        return replace(self.selection, keys=tuple(key for key in keys if key.golds))

    @property
    def why_unranked(self) -> str | None:
        report = self.report
        if isinstance(report, BundleReport) and report.changes:
            return f"It was changed. {' '.join(report.changes[:3])}"
        if not isinstance(report, ImportedReport):
            return None if report.complete else "Some of its tasks are unmeasured."
        if report.coverage is None:
            return report.unscored
        own, every = report.answerable, report.coverage.all_answerable
        if own.questions < every.questions:
            mean = "" if own.mean is None or report.headline.is_judged else f", with a mean of {own.mean:.3f}"
            return f"It has {own.questions:,} of the {every.questions:,} answerable questions{mean}."
        return None

    @property
    def why_unjudged(self) -> str | None:
        headline = self.report.headline
        return "No judge has read all its answers." if headline.is_judged and headline.value is None else None


def build_board(entries: Sequence[Submission], unreadable: Sequence[Unranked]) -> Board:
    alike: dict[object, list[Submission]] = defaultdict(list)
    unranked = list(unreadable)
    for entry in entries:
        if reason := entry.why_unranked or entry.why_unjudged:
            unranked.append(Unranked(name=entry.name, reason=reason))
        else:
            asked = frozenset((key.task_id, gold.index) for key in entry.ranked_selection.keys for gold in key.golds)
            judge = entry.report.headline_judge and entry.report.headline_judge.identity
            alike[entry.report.dataset.sha256, entry.report.metric, entry.ranked_by, judge, asked].append(entry)
    return Board(
        rankings=tuple(sorted(map(_ranking, alike.values()), key=lambda ranking: (-ranking.questions, ranking.metric))),
        unranked=tuple(sorted(unranked, key=lambda entry: entry.name)),
    )


def _ranking(entries: list[Submission]) -> BoardTable:
    first, selection = entries[0], entries[0].ranked_selection
    # Other tools were never told to answer briefly, so F1 would order them by the length of their answers.
    by_cross_check = isinstance(first.report, ImportedReport) and not first.report.headline.is_judged
    by_cross_check &= any(entry.cross_checked for entry in entries)
    figures = [
        entry.cross_checked / selection.questions if by_cross_check else entry.figure[0] or 0 for entry in entries
    ]
    ranked = [(own, _standing(entry, rank_of(own, figures))) for entry, own in zip(entries, figures, strict=True)]
    if judge := first.report.headline_judge:
        controls = list(_judged_controls(entries))
    else:
        controls = [_control(name, means, first.ranked_by) for name, means in control_means(selection).items()]
    return BoardTable(
        dataset=first.report.dataset.title,
        declares_held_out=first.report.declares_held_out,
        held_out_split=all(entry.report.held_out_split for entry in entries),
        metric=selection.metric,
        ranked_by=first.ranked_by,
        ordered_by="cross_check" if by_cross_check else "score",
        judge=judge.name if judge else None,
        questions=selection.questions,
        conversations=tuple(key.sample_id for key in selection.keys),
        rows=tuple(row for _, row in sorted([*((row.score, row) for row in controls), *ranked], key=lambda r: -r[0])),
    )


def _standing(entry: Submission, rank: int | None) -> Standing:
    report, (score, interval) = entry.report, entry.figure
    return Standing(
        name=entry.name,
        rank=rank,
        score=score or 0,
        interval=interval,
        conversation_mean=report.conversation_mean,
        conversation_interval=report.intervals.get("conversation_mean"),
        cross_check=report.cross_check,
        own_accuracy=report.claimed.stored_accuracy if isinstance(report, ImportedReport) else None,
        failed=report.failed,
        level="rescored",
        model=report.run and ("mock" if report.used_mock else report.run.model or "none"),
        cost_usd=_whole_cost(report),
        findings=entry.findings,
        judge_warning=unreliability_of(report.headline_judge) if report.headline_judge else None,
        signature=report.signature,
    )


def _whole_cost(report: Report) -> float | None:
    """A run that reused a state must not look cheaper than the one that paid for the ingest."""
    if report.gateway and report.gateway.cost_usd is None:
        return None
    return 0 if report.run and not report.usage.requests else report.usage.cost_usd


def _judged_controls(entries: Sequence[Submission]) -> Iterator[Standing]:
    """Each entry brings verdicts of its own on them. The highest flatters no entry."""
    for name in entries[0].report.controls:
        if known := [mean for entry in entries if (mean := entry.report.headline_controls[name]) is not None]:
            yield Standing(name=f"{name} control", score=max(known))


def _control(name: str, scores: Means, ranked_by: Figure) -> Standing:
    conversation_mean = scores.conversation_mean if ranked_by == "question_micro_mean" else None
    return Standing(name=f"{name} control", score=scores.question_micro_mean or 0, conversation_mean=conversation_mean)
