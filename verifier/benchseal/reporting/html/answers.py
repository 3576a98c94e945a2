"""Answers beside what was retrieved for them, and why the wrong ones went wrong."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.datasets.selection import Selection
from benchseal.judging.judge import Judgement, Place
from benchseal.model import QuestionTrace
from benchseal.scoring.outline import Outline
from benchseal.scoring.report import Report
from benchseal.scoring.verdict import QuestionVerdict, Verdict

_ENOUGH_F1 = 0.5


class Diagnosis(Enum):
    RIGHT = "right"
    PARTLY = "partly right"
    MISSED = "evidence not retrieved"
    MISREAD = "retrieved but misread"
    WRONG = "wrong, retrieval unknown"
    FOOLED = "should have declined"
    UNMEASURED = "not measured"


@dataclass(frozen=True)
class AnswerSet:
    """One trial of one result. The mappings are by task id and question index, and by judge."""

    name: str
    verdicts: Sequence[Verdict]
    retrieved: Mapping[str, Mapping[int, Sequence[str]]] = field(default_factory=dict)
    traces: Mapping[str, Mapping[int, QuestionTrace]] = field(default_factory=dict)
    judgements: Mapping[str, Mapping[Place, Judgement]] = field(default_factory=dict)


class ShownAnswer(NamedTuple):
    """What a sheet holds for one question."""

    outcome: Diagnosis
    marked: QuestionVerdict | None = None
    retrieved: Sequence[str] | None = None
    ranks: Sequence[int | None] | None = None  # of each evidence turn; None where retrieval is unknown
    recalled: Sequence[str] = ()
    judgements: Sequence[Judgement] = ()
    judged: float | None = None  # by the judge who decides


@dataclass(frozen=True)
class AnswerSets:
    """Sheets for the same selection, and for each a line for every question, in the selection's order."""

    selection: Selection
    sheets: Sequence[AnswerSet]
    lines: Sequence[Sequence[ShownAnswer]]
    basis: str  # what counts as right, in words


def diagnose(selection: Selection, sheets: Sequence[AnswerSet], reports: Sequence[Report]) -> AnswerSets:
    judge = _deciding_judge(reports)
    basis = f"Right means that {judge} accepts it." if judge else f"Right means a score of {_ENOUGH_F1} or more."
    if reports[0].headline.is_judged:
        basis = f"Right means full marks from {judge}."
        if not judge:
            basis = f"No judge has read every answer, so right here only means an F1 of {_ENOUGH_F1} or more."
    lines: list[list[ShownAnswer]] = [[] for _ in sheets]
    for key in selection.keys:
        outline = Outline(key)
        for own, sheet in zip(lines, sheets, strict=True):
            own += _lines(key, outline, sheet, judge)
    return AnswerSets(selection, sheets, lines, basis)


def _deciding_judge(reports: Sequence[Report]) -> str | None:
    """The first that has a real verdict on every answer of every result."""
    names = [[judge.name for judge in r.judges if not judge.errors and judge.backend != "mock"] for r in reports]
    return next((name for name in names[0] if all(name in others for others in names)), None)


def _lines(key: AnswerKey, outline: Outline, sheet: AnswerSet, judge: str | None) -> Iterator[ShownAnswer]:
    verdict = next(verdict for verdict in sheet.verdicts if verdict.task_id == key.task_id)
    marks = {marked.index: marked for marked in verdict.questions}
    retrieved, traces = sheet.retrieved.get(key.task_id, {}), sheet.traces.get(key.task_id, {})
    for gold in key.golds:
        if (marked := marks.get(gold.index)) is None:
            yield ShownAnswer(Diagnosis.UNMEASURED)
            continue
        place = Place(key.task_id, verdict.trial, gold.index)
        ids, trace = retrieved.get(gold.index), traces.get(gold.index)
        ranks = _ranks(outline, gold, ids)
        judged = sheet.judgements[judge][place].score if judge else None
        right = marked.score >= _ENOUGH_F1 if judged is None else judged == 1
        judgements = [by_place[place] for by_place in sheet.judgements.values()]
        outcome = Diagnosis.RIGHT if right else Diagnosis.PARTLY if judged else _fault(gold, ranks)
        yield ShownAnswer(outcome, marked, ids, ranks, trace.recalled if trace else (), judgements, judged)


def _ranks(outline: Outline, gold: Gold, ids: Sequence[str] | None) -> Sequence[int | None] | None:
    if ids is None or (ids and not any(source in outline for source in ids)):
        return None
    return outline.evidence_ranks(gold, ids)


def _fault(gold: Gold, ranks: Sequence[int | None] | None) -> Diagnosis:
    if not gold.answerable:
        return Diagnosis.FOOLED
    if not ranks:
        return Diagnosis.WRONG
    return Diagnosis.MISSED if None in ranks else Diagnosis.MISREAD
