"""The gap between the verdicts that came in a file and those of a judge."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple, Self

from benchseal.base.words import count, percent
from benchseal.scoring.judged import JudgeResult
from benchseal.scoring.report import Report
from benchseal.scoring.tables import question_id

_PASS_ABOVE = 0.5


class Gap(NamedTuple):
    """Over the answers that have both verdicts."""

    answers: int
    own: float
    judged: float
    now_wrong: Sequence[str]  # the ids of those that the file passes and the judge fails
    now_right: Sequence[str]

    @classmethod
    def between(cls, report: Report, judge: JudgeResult) -> Self | None:
        both = {
            question_id(task_id, int(index)): (own[index], judged)
            for task_id, scores in judge.scores.items()
            for own in [report.own_verdicts.get(task_id, {})]
            for index, judged in scores.items()
            if index in own
        }
        if not both:
            return None
        return cls(
            answers=len(both),
            own=fmean(own for own, _ in both.values()),
            judged=fmean(judged for _, judged in both.values()),
            now_wrong=[name for name, (own, judged) in both.items() if own > _PASS_ABOVE >= judged],
            now_right=[name for name, (own, judged) in both.items() if judged > _PASS_ABOVE >= own],
        )

    def in_words(self) -> str:
        return (
            f"On the same {count(self.answers, 'answer')}, the file gives {percent(self.own)} and the judge "
            f"{percent(self.judged)}. The judge fails {len(self.now_wrong):,} that the file passes, and passes "
            f"{len(self.now_right):,} that it fails."
        )
