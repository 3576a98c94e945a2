"""The answers that a page lists, and what it counts as right."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from benchseal.benchmarks.keys import Gold
from benchseal.datasets.selection import Selection
from benchseal.judging.judge import Judgement
from benchseal.judging.rows import AnswerRow
from benchseal.scoring.diagnosis import ENOUGH_F1, Diagnosis, deciding_judge, meaning_of_right
from benchseal.scoring.report import Report
from benchseal.scoring.scores import Score

OWN_VERDICT = "the file's own verdict"


class Sheet(NamedTuple):
    """One trial of one result, with a row for each question."""

    name: str
    rows: Sequence[AnswerRow]


class Measure(NamedTuple):
    """What a page of several results follows, where that is not simply each answer's own mark."""

    unit: str
    figures: Sequence[Mapping[str, float]]  # for each sheet, by question id


@dataclass(frozen=True)
class Answers:
    """Sheets with the same questions in the same order."""

    selection: Selection
    sheets: Sequence[Sheet]
    judge: str | None  # who says which are right; None where the rule does
    basis: str  # the same in words
    measure: Measure | None = None

    @classmethod
    def of(cls, selection: Selection, sheets: Sequence[Sheet], reports: Sequence[Report]) -> Self:
        """A file's own verdicts stand among the judges'."""
        judge = deciding_judge(reports)
        sheets = [Sheet(name, list(map(_with_own_verdict, rows))) for name, rows in sheets]
        return cls(selection, sheets, judge, meaning_of_right(selection.benchmark, judge))

    def following(self, score: Score, figures: Sequence[Mapping[str, float]]) -> Self:
        """Only the questions that have a figure. Where the score says which are right, no other judge does."""
        deciders = {
            self.selection.benchmark.marking.id: (None, f"Right means that its {score.unit} is {ENOUGH_F1} or more."),
            "verdicts": (OWN_VERDICT, f"Right means that {OWN_VERDICT} says so."),
        }
        judge, basis = deciders.get(score.id, (self.judge, self.basis))
        counted = self.only(set().union(*figures))
        return replace(counted, judge=judge, basis=basis, measure=Measure(score.unit, figures))

    def only(self, ids: Container[str]) -> Self:
        return replace(self, sheets=[Sheet(name, [row for row in rows if row.id in ids]) for name, rows in self.sheets])

    def outcomes(self, sheet: Sheet) -> Counter[Diagnosis]:
        return Counter(row.outcome(self.judge) for row in sheet.rows)


def gold_in_words(gold: Gold) -> str:
    """Where there is no answer, some datasets say why, and a judge may be given that."""
    return gold.answer if gold.answerable else "To decline." + f" The dataset says: {gold.answer}" * bool(gold.answer)


def _with_own_verdict(row: AnswerRow) -> AnswerRow:
    if row.own_verdict is None:
        return row
    return row._replace(judgements={**row.judgements, OWN_VERDICT: Judgement.of(row.own_verdict)})
