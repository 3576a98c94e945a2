"""What results can be compared on: each measure as a score for every question, read from their reports."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from benchseal.base.words import count
from benchseal.benchmarks.benchmark import ANSWERABLE
from benchseal.errors import UsageError, unknown
from benchseal.scoring.report import Report, unmeasured
from benchseal.scoring.scores import Score
from benchseal.scoring.tables import Figure, ScoreTable


class Named(NamedTuple):
    name: str
    report: Report


@dataclass(frozen=True)
class Measured:
    """A table for each side, with the same questions in all. After an outage they are empty."""

    title: str  # within a sentence
    score: Score  # the first side's, with the title and the controls of this measure
    tables: Sequence[ScoreTable] = (ScoreTable(()), ScoreTable(()))
    outage: str | None = None
    warnings: tuple[str, ...] = ()


def measure(on: str, sides: Sequence[Named]) -> Measured:
    """`on` is the id of a score, `recall`, or a group of questions, which is measured by the lead."""
    reports = [side.report for side in sides]
    kind = score_id(on, reports)
    if outage := " ".join(_unmeasured(sides)):
        return Measured(on, reports[0].lead, outage=outage)
    measured = _recalled(sides) if kind == "recall" else _scored(kind, sides)
    if on in _groups(reports[0]):
        if kind == reports[0].lead.id == reports[0].by_rule.id:
            measured = replace(measured, title="the mean", score=replace(measured.score, title="mean"))
        over = f" over {on} questions"
        score = replace(measured.score, title=measured.score.title + over, controls={})
        tables = [table.only(on) for table in measured.tables]
        measured = replace(measured, title=measured.title + over, score=score, tables=tables)
    if not (measured.outage or measured.tables[0]):
        raise UsageError(f"These results have no question that --on {on} counts. Choose another measure.")
    return measured


def score_id(on: str, reports: Sequence[Report]) -> str:
    """Which score a measure reads. Where nobody has a judge, the files' own verdicts or else the rule stand in."""
    first = reports[0]
    if on not in (known := (first.by_rule.id, "judge", "verdicts", "recall", *_groups(first))):
        raise unknown(f"measure of {first.dataset.title}", on, known)
    wanted = first.lead.id if on in _groups(first) else on
    if wanted != "judge" or any(report.judges for report in reports):
        return wanted
    if all(report.own_verdicts for report in reports):
        return "verdicts"
    return wanted if on == "judge" else first.by_rule.id


def _groups(report: Report) -> tuple[str, ...]:
    return ANSWERABLE, *report.categories


def _unmeasured(sides: Sequence[Named]) -> Iterator[str]:
    for name, report in sides:
        if lost := unmeasured(report):
            cause = lost[0].reason or "No cause is given."
            yield f"In {name}, {len(lost)} of {len(report.tasks)} tasks are not measured. {cause}"


def _scored(kind: str, sides: Sequence[Named]) -> Measured:
    scores, first = _common_score(kind, sides), sides[0].report
    tables = [side.report.table(score.by_question) for side, score in zip(sides, scores, strict=True)]
    if kind == first.by_rule.id:
        if kind == first.lead.id and scores[0].missing == "questions left out":
            title = f"{scores[0].unit} over {count(first.questions, 'question')}"
            return Measured(title, replace(scores[0], title=title), tables)
        if kind == first.lead.id:
            return Measured(f"the {scores[0].title}", scores[0], tables)
        warning = f"{scores[0].unit} is not this benchmark's score. A judge gives that."
        return Measured(scores[0].unit, scores[0], tables, warnings=(warning,))
    judge = scores[0].judge
    title = f"""the accuracy by {judge.name if judge else "each file's own verdicts"}"""
    outages = [
        f"In {side.name}, judge errors remain: {score.judge.errors:,}. {score.judge.reason or ''}".strip()
        for side, score in zip(sides, scores, strict=True)
        if score.judge and score.judge.errors
    ]
    if outages:
        return Measured(title, scores[0], outage=" ".join(outages))
    counted = _alike([table.for_accuracy(first.benchmark) for table in tables], "verdicts", first)
    warning = "The files may have been judged differently. `benchseal judge` gives each the same judge."
    return Measured(title, scores[0], counted, warnings=() if judge else (warning,))


def _common_score(kind: str, sides: Sequence[Named]) -> list[Score]:
    """Each side's score of that kind. A judge's counts only if all have the same judge and prompt."""
    offered = [
        {s.judge and s.judge.identity: s for s in report.scores() if s.id == kind and s.missing != "no judge"}
        for _, report in sides
    ]
    for identity in offered[0]:
        if all(identity in own for own in offered):
            return [own[identity] for own in offered]
    if kind == "verdicts":
        name = next(name for name, report in sides if not report.own_verdicts)
        raise UsageError(f"{name} came with no verdicts of its own. Judge both, and compare with --on judge.")
    have = "; ".join(
        f"{name} has {', '.join(f'{j.name} on {j.backend}' for j in report.judges) or 'none'}" for name, report in sides
    )
    raise UsageError(
        f"No judge and prompt are common to both: {have}. Add one with `benchseal judge RUN --judge-model MODEL`, "
        f"or compare what needs none, with --on {sides[0].report.by_rule.id} or --on recall."
    )


def _recalled(sides: Sequence[Named]) -> Measured:
    units, cutoffs = [], []
    for name, report in sides:
        if report.retrieval is None:
            raise UsageError(
                f"{name} has no recall: its harness gave no source ids, or it is an older report whose recall left "
                f"out the questions that failed (then give its run folder). Compare on {report.by_rule.id} instead."
            )
        units.append(report.retrieval.unit)
        cutoffs.append(max(report.retrieval.turn_recall))
    if other := next((unit for unit in units if unit != units[0]), None):
        raise UsageError(f"One retrieves {units[0]}s and the other {other}s, so their recall cannot be compared.")
    k = min(cutoffs)
    tables = [
        report.table({name: _recall_at(k, task.evidence_ranks) for name, task in report.tasks.items()})
        for _, report in sides
    ]
    score = Score(
        id="recall",
        title=f"turn recall at {k}",
        unit=f"recall at {k}",
        meaning="the share of a question's evidence turns that were retrieved",
        overall=Figure(**dict(tables[0].group())),
    )
    return Measured(score.title, score, _alike(tables, "source ids", sides[0].report))


def _recall_at(k: int, ranks: Mapping[str, Sequence[int | None]]) -> dict[str, float]:
    return {index: fmean(rank is not None and rank <= k for rank in turns) for index, turns in ranks.items() if turns}


def _alike(tables: Sequence[ScoreTable], what: str, report: Report) -> Sequence[ScoreTable]:
    first, *others = ({(row.task_id, row.number) for row in table.rows} for table in tables)
    if (second := next((other for other in others if other != first), None)) is not None:
        raise UsageError(
            f"They have {what} for different questions ({len(first):,} and {len(second):,}). "
            f"Compare on {report.by_rule.id} instead."
        )
    return tables
