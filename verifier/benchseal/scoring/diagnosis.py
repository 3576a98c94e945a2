"""Why an answer is wrong: its evidence was not retrieved, or it was and the reader went astray."""

from collections.abc import Sequence
from enum import Enum

from benchseal.benchmarks.benchmark import Benchmark
from benchseal.benchmarks.keys import Gold
from benchseal.scoring.foreign import FOREIGN
from benchseal.scoring.outline import Outline
from benchseal.scoring.report import Report
from benchseal.scoring.verdict import QuestionVerdict

ENOUGH_F1 = 0.5


class Diagnosis(Enum):
    """In JSON each goes by its name in lower case."""

    RIGHT = "right"
    PARTLY = "partly right"
    MISSED = "evidence not retrieved"
    MISREAD = "retrieved but misread"
    BLANK = "retrieved, but no answer given"
    WRONG = "wrong, retrieval unknown"
    FOOLED = "should have declined"
    STALE = "an outdated value"
    FAILED = "failed"
    UNMEASURED = "not measured"


def deciding_judge(reports: Sequence[Report]) -> str | None:
    """The first that has a real verdict on every answer of every result."""
    names = [[judge.name for judge in report.judges if judge.can_decide] for report in reports]
    return next((name for name in names[0] if all(name in others for others in names)), None)


def meaning_of_right(benchmark: Benchmark, judge: str | None) -> str:
    if judge:
        return (
            f"Right means full marks from {judge}." if benchmark.is_judged else f"Right means that {judge} accepts it."
        )
    if benchmark.is_judged:
        return f"No judge has read every answer, so right here only means an F1 of {ENOUGH_F1} or more."
    return f"Right means a score of {ENOUGH_F1} or more."


def known_ranks(outline: Outline, gold: Gold, ids: Sequence[str] | None) -> Sequence[int | None] | None:
    """Of each evidence turn. None where the ids say nothing about the conversation."""
    if ids is None or (ids and not any(source in outline or source.startswith(FOREIGN) for source in ids)):
        return None
    return outline.evidence_ranks(gold, ids)


def diagnose(
    gold: Gold, marked: QuestionVerdict, judged: float | None, ranks: Sequence[int | None] | None, failed: bool = False
) -> Diagnosis:
    """`judged` is what the answer earned from the deciding judge. One missing evidence turn is not retrieved."""
    if marked.score >= ENOUGH_F1 if judged is None else judged == 1:
        return Diagnosis.RIGHT
    if failed:
        return Diagnosis.FAILED
    if judged:
        return Diagnosis.PARTLY
    if marked.stale:
        return Diagnosis.STALE
    if not gold.answerable:
        return Diagnosis.FOOLED
    if not ranks:
        return Diagnosis.WRONG
    if None in ranks:
        return Diagnosis.MISSED
    return Diagnosis.MISREAD if marked.answer.strip() else Diagnosis.BLANK
