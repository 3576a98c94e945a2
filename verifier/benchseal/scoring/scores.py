"""One way of scoring a result: by rule, by a judge, by a file's own verdicts or by the cross-check."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import Annotated, Literal

from pydantic import Field, InstanceOf
from pydantic.json_schema import SkipJsonSchema

from benchseal.scoring.judged import JudgeResult
from benchseal.scoring.tables import Figure, Scores

Missing = Literal["unmeasured", "questions left out", "no judge", "judge errors"]


@dataclass(frozen=True)
class Score:
    """A view of a report, which is never stored."""

    id: str  # what --on calls it
    title: str  # the heading of its column
    unit: str  # the word beside one answer's mark
    meaning: str  # a phrase that follows "The score is"
    overall: Figure
    categories: Mapping[str, Figure] = field(default_factory=dict)
    by_question: Scores = field(default_factory=dict)
    controls: Mapping[str, float | None] = field(default_factory=dict)
    figures: Mapping[str, float | None] = field(default_factory=dict)  # what the benchmark reports beside it
    missing: Missing | None = None  # why there is no mean
    judge: JudgeResult | None = None

    @property
    def by_task(self) -> dict[str, float]:
        """The mean of each task that has scores."""
        return {task_id: fmean(scores.values()) for task_id, scores in self.by_question.items() if scores}

    def waits_for_judge(self, path: str = "RUN") -> str | None:
        """What to tell the user, if only a judge's verdicts are missing. `path` is what a command calls the result."""
        if self.missing == "no judge":
            return (
                "A judge scores this benchmark, and F1 only counts the words shared with the gold. "
                f"Add one with `benchseal judge {path} --judge-model MODEL`."
            )
        if self.judge and self.missing == "judge errors":
            return f"{self.judge.name} has not given every verdict. Finish it with `benchseal judge {path}`."
        return None


ScoreField = Annotated[InstanceOf[Score], SkipJsonSchema(), Field(exclude=True)]
"""A score as the field of a value, which stays out of its JSON."""
