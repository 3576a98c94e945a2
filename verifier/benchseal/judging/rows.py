"""One answer with all that is known about it. Tables, pages and `show` are views of this row."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.judging.judge import Judgement
from benchseal.model import QuestionTrace
from benchseal.scoring.diagnosis import Diagnosis, diagnose
from benchseal.scoring.report import Cause
from benchseal.scoring.tables import question_id
from benchseal.scoring.verdict import QuestionVerdict


class AnswerRow(NamedTuple):
    """One question in one trial."""

    key: AnswerKey
    gold: Gold
    trial: int
    marked: QuestionVerdict | None  # the answer and its score by rule; None where the task is unmeasured
    judgements: Mapping[str, Judgement]  # by the judge's name, in the order of the report
    retrieved: tuple[str, ...] | None  # None where the harness does not say
    ranks: Sequence[int | None] | None  # of each evidence turn among those; None where they name no turn or session
    trace: QuestionTrace | None  # with the text that a memory returned
    failed: Cause | None = None  # in this trial
    own_verdict: float | None = None  # that came in someone else's file

    @property
    def id(self) -> str:
        return question_id(self.key.task_id, self.gold.index)

    def judged(self, judge: str | None) -> float | None:
        """The score from the judge of that name, if it gave one."""
        judgement = self.judgements.get(judge) if judge else None
        return judgement.score if judgement and judgement.correct is not None else None

    def outcome(self, judge: str | None) -> Diagnosis:
        """Why it is right or wrong, by that judge or else by rule."""
        if self.marked is None:
            return Diagnosis.UNMEASURED
        earned = self.judgements[judge].earned if judge and self.judged(judge) is not None else None
        return diagnose(self.gold, self.marked, earned, self.ranks, failed=bool(self.failed))
