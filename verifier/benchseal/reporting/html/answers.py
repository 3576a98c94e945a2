"""Answers beside what was retrieved for them, and why the wrong ones went wrong."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from benchseal.benchmarks.keys import AnswerKey
from benchseal.datasets.selection import Selection
from benchseal.judging.judge import Judgement, Place
from benchseal.model import QuestionTrace
from benchseal.scoring.diagnosis import Diagnosis, deciding_judge, diagnosis_of, known_ranks, what_is_right
from benchseal.scoring.outline import Outline
from benchseal.scoring.report import Report
from benchseal.scoring.verdict import QuestionVerdict, Verdict


@dataclass(frozen=True)
class AnswerSet:
    """One trial of one result. The mappings are by task id and question index, and by judge."""

    name: str
    verdicts: Sequence[Verdict]
    retrieved: Mapping[str, Mapping[int, Sequence[str]]] = field(default_factory=dict)
    traces: Mapping[str, Mapping[int, QuestionTrace]] = field(default_factory=dict)
    judgements: Mapping[str, Mapping[Place, Judgement]] = field(default_factory=dict)


class ShownAnswer(NamedTuple):
    """What an answer set holds for one question."""

    outcome: Diagnosis
    marked: QuestionVerdict | None = None
    retrieved: Sequence[str] | None = None
    ranks: Sequence[int | None] | None = None  # of each evidence turn; None where retrieval is unknown
    recalled: Sequence[str] = ()
    judgements: Sequence[Judgement] = ()
    judged: float | None = None  # by the judge who decides


@dataclass(frozen=True)
class AnswerSets:
    """Those for the same selection, and for each a line for every question, in the selection's order."""

    selection: Selection
    sets: Sequence[AnswerSet]
    lines: Sequence[Sequence[ShownAnswer]]
    basis: str  # what counts as right, in words


def diagnose(selection: Selection, sets: Sequence[AnswerSet], reports: Sequence[Report]) -> AnswerSets:
    judge = deciding_judge(reports)
    lines: list[list[ShownAnswer]] = [[] for _ in sets]
    for key in selection.keys:
        outline = Outline(key)
        for own, answer_set in zip(lines, sets, strict=True):
            own += _lines(key, outline, answer_set, judge)
    return AnswerSets(selection, sets, lines, what_is_right(reports[0], judge))


def _lines(key: AnswerKey, outline: Outline, answer_set: AnswerSet, judge: str | None) -> Iterator[ShownAnswer]:
    verdict = next(verdict for verdict in answer_set.verdicts if verdict.task_id == key.task_id)
    marks = {marked.index: marked for marked in verdict.questions}
    retrieved, traces = answer_set.retrieved.get(key.task_id, {}), answer_set.traces.get(key.task_id, {})
    for gold in key.golds:
        if (marked := marks.get(gold.index)) is None:
            yield ShownAnswer(Diagnosis.UNMEASURED)
            continue
        place = Place(key.task_id, verdict.trial, gold.index)
        ids, trace = retrieved.get(gold.index), traces.get(gold.index)
        ranks = known_ranks(outline, gold, ids)
        judged = answer_set.judgements[judge][place].score if judge else None
        judgements = [by_place[place] for by_place in answer_set.judgements.values()]
        outcome = diagnosis_of(outline, gold, marked, judged, ids)
        yield ShownAnswer(outcome, marked, ids, ranks, trace.recalled if trace else (), judgements, judged)
