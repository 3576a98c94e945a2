"""What results can be compared on: each measure as a score for every question, read from their reports."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from benchseal.benchmarks.benchmark import ANSWERABLE
from benchseal.benchmarks.registry import all_benchmarks
from benchseal.errors import UsageError
from benchseal.scoring.editions import Edition
from benchseal.scoring.judged import JudgeResult
from benchseal.scoring.report import Report, unmeasured
from benchseal.scoring.tables import ScoreTable

GROUPS = (ANSWERABLE, *dict.fromkeys(category for each in all_benchmarks() for category in each.categories))
MEASURES = ("f1", "judge", "verdicts", "recall", *GROUPS)
_MOST_ACCEPTED, _MOST_ACCEPTED_OF_A_KIND = 0.1, 0.5


class Named(NamedTuple):
    name: str
    report: Report


@dataclass(frozen=True)
class Measured:
    """A table for each side, with the same questions in all. After an outage they are empty."""

    title: str
    tables: Sequence[ScoreTable] = (ScoreTable(()), ScoreTable(()))
    outage: str | None = None
    warnings: tuple[str, ...] = ()
    judge: JudgeResult | None = None  # of the first side, where the scores are a judge's
    by_own_verdicts: bool = False  # which also stand in for a judge


def measure(on: str, sides: Sequence[Named]) -> Measured:
    """`on` is one of MEASURES."""
    if outage := " ".join(_unmeasured(sides)):
        return Measured(on, outage=outage)
    if on == "recall":
        measured = _recalled(sides)
    elif on == "verdicts" or _has_only_own_verdicts(on, sides):
        measured = replace(_by_own_verdicts(on, sides), by_own_verdicts=True)
    elif needs_judge(on, [side.report for side in sides]):
        measured = _judged(on, sides)
    else:
        measured = _marked(on, sides)
    if not (measured.outage or measured.tables[0]):
        raise UsageError(f"These results have no question that --on {on} counts. Choose another measure.")
    return measured


def needs_judge(on: str, reports: Sequence[Report]) -> bool:
    return on == "judge" or (on in GROUPS and any(report.headline_judge for report in reports))


def controls_on(on: str, report: Report, judge: JudgeResult | None) -> dict[str, float | None]:
    """Controls are known only over all the questions."""
    if on == "judge" and judge and judge.control_scores:
        return judge.control_scores.accuracy
    return report.controls_by_rule if on == "f1" else {}


def _unmeasured(sides: Sequence[Named]) -> Iterator[str]:
    for name, report in sides:
        if lost := unmeasured(report):
            cause = lost[0].reason or "No cause is given."
            yield f"In {name}, {len(lost)} of {len(report.tasks)} tasks are not measured. {cause}"


def _marked(on: str, sides: Sequence[Named]) -> Measured:
    tables = [side.report.table({name: task.scores for name, task in side.report.tasks.items()}) for side in sides]
    if on != "f1":
        tables = [table.only(on) for table in tables]
    if sides[0].report.headline.is_judged:
        title = "F1" if on == "f1" else f"F1 over {on} questions"
        return Measured(title, tables, warnings=("F1 is not this benchmark's score. A judge gives that.",))
    return Measured("the question-micro mean" if on == "f1" else f"the mean over {on} questions", tables)


def _judged(on: str, sides: Sequence[Named]) -> Measured:
    judges = _common_judge(sides)
    title = f"the accuracy by {judges[0].name}" + ("" if on == "judge" else f" over {on} questions")
    outages = [
        f"In {side.name}, judge errors remain: {judge.errors:,}. {judge.reason or ''}".strip()
        for side, judge in zip(sides, judges, strict=True)
        if judge.errors
    ]
    if outages:
        return Measured(title, outage=" ".join(outages))
    tables = [
        side.report.table(judge.scores).for_accuracy(side.report.benchmark)
        for side, judge in zip(sides, judges, strict=True)
    ]
    if on != "judge":
        tables = [table.only(on) for table in tables]
    warnings = dict.fromkeys(filter(None, map(unreliability_of, judges)))
    return Measured(title, _alike(tables, "verdicts"), warnings=tuple(warnings), judge=judges[0])


def _has_only_own_verdicts(on: str, sides: Sequence[Named]) -> bool:
    """Whether the measure calls for a judge, and the only verdicts are those that came with the files."""
    is_judged = on == "judge" or (on in GROUPS and sides[0].report.headline.is_judged)
    return is_judged and all(report.own_verdicts and not report.judges for _, report in sides)


def _by_own_verdicts(on: str, sides: Sequence[Named]) -> Measured:
    if name := next((name for name, report in sides if not report.own_verdicts), None):
        raise UsageError(f"{name} came with no verdicts of its own. Judge both, and compare with --on judge.")
    tables = [side.report.table(side.report.own_verdicts).for_accuracy(side.report.benchmark) for side in sides]
    title = "the accuracy by each file's own verdicts"
    if on not in ("judge", "verdicts"):
        title, tables = f"{title} over {on} questions", [table.only(on) for table in tables]
    warning = "The files may have been judged differently. `benchseal judge` gives each the same judge."
    return Measured(title, _alike(tables, "verdicts"), warnings=(warning,))


def _common_judge(sides: Sequence[Named]) -> list[JudgeResult]:
    by_identity = [{judge.identity: judge for judge in side.report.judges} for side in sides]
    for identity in by_identity[0]:
        if all(identity in own for own in by_identity):
            return [own[identity] for own in by_identity]
    have = "; ".join(
        f"{name} has {', '.join(f'{j.name} on {j.backend}' for j in report.judges) or 'none'}" for name, report in sides
    )
    raise UsageError(
        f"No judge and prompt are common to both: {have}. Add one with `benchseal judge RUN --judge-model MODEL`, "
        "or compare what needs none, with --on f1 or --on recall."
    )


def _recalled(sides: Sequence[Named]) -> Measured:
    units, cutoffs = [], []
    for name, report in sides:
        if report.retrieval is None:
            raise UsageError(f"{name} has no recall: its harness gave no source ids. Compare on f1 instead.")
        if report.edition < Edition.FAILURES_RECALL_NOTHING and any(task.reason for task in report.tasks.values()):
            raise UsageError(
                f"{name} is an older report, whose recall leaves out the questions that failed. "
                "Give its run folder, or rebuild it with `benchseal report`."
            )
        units.append(report.retrieval.unit)
        cutoffs.append(max(report.retrieval.turn_recall))
    if other := next((unit for unit in units if unit != units[0]), None):
        raise UsageError(f"One retrieves {units[0]}s and the other {other}s, so their recall cannot be compared.")
    k = min(cutoffs)
    tables = [
        side.report.table({name: _recall_at(k, task.evidence_ranks) for name, task in side.report.tasks.items()})
        for side in sides
    ]
    return Measured(f"turn recall at {k}", _alike(tables, "source ids"))


def _recall_at(k: int, ranks: Mapping[str, Sequence[int | None]]) -> dict[str, float]:
    return {index: fmean(rank is not None and rank <= k for rank in turns) for index, turns in ranks.items() if turns}


def _alike(tables: Sequence[ScoreTable], what: str) -> Sequence[ScoreTable]:
    first, *others = ({(row.task_id, row.number) for row in table.rows} for table in tables)
    if (second := next((other for other in others if other != first), None)) is not None:
        raise UsageError(
            f"They have {what} for different questions ({len(first):,} and {len(second):,}). Compare on f1 instead."
        )
    return tables


def unreliability_of(judge: JudgeResult) -> str | None:
    """The warning that goes with the accuracy of a judge that accepts its wrong controls."""
    if not judge.controls:
        return None
    tests = [("answers that are known to be wrong", judge.controls.false_accept, _MOST_ACCEPTED)]
    tests += [
        (f'wrong answers of the kind "{kind}"', control, _MOST_ACCEPTED_OF_A_KIND)
        for kind, control in judge.controls.false_accept_by_kind.items()
    ]
    for what, control, most in tests:
        if control.rate is not None and control.rate > most:
            return (
                f"{judge.name} is unreliable: it accepts {control.rate:.1%} of {control.answers:,} {what}, "
                "so its accuracy is likely too high. Use a stricter prompt or a stronger judge."
            )
    return None
