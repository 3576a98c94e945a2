"""What `verify` adds to a report."""

from typing import Literal

from pydantic import Field

from benchseal.imported.matching.fields import Fields
from benchseal.model import Value
from benchseal.scoring.report import Report
from benchseal.scoring.tables import Group, Scores


class RowCounts(Value):
    """Near matches, duplicates and rows like no question are unaligned; accepted near matches are aligned."""

    read: int
    aligned: int
    unaligned: int


class NearMatch(Value):
    question_id: str
    question: str  # as the file words it
    accepted: bool


class Coverage(Value):
    """The mean over a file's own rows, and over the whole dataset with a missing answer as zero."""

    own_rows: Group
    all_answerable: Group
    all_questions: Group


class Claimed(Value):
    """Figures that others give. The stored ones are a file's own, as means over the one row of each question."""

    stored_accuracy: float | None = None
    stored_majority_accuracy: float | None = None
    stored_answerable_accuracy: float | None = None
    other_accuracies: dict[str, float] = Field(default_factory=dict)  # by how the same verdicts were added up
    stored_f1: float | None = None
    summary: dict[str, float] = Field(default_factory=dict)  # the file's own overall figures, by their path
    claim: float | None = None
    claim_matches: str | None = None  # the figure that gives the claim
    rests_on: str | None = None  # whose verdicts that figure adds up, if anyone's
    contradicted: tuple[str, ...] = ()  # whose verdicts the answers contradict

    @property
    def holds(self) -> bool:
        return self.claim is None or (self.claim_matches is not None and self.rests_on not in self.contradicted)


class Overturned(Value):
    """An answer that the file's own verdict passes and a judge fails, or the other way round."""

    question_id: str
    judge: str
    own_verdict: float
    verdict: float
    gold: str
    answer: str


class ImportedReport(Report):
    rows: RowCounts
    aligned_by: Literal["question text", "id"] = "question text"
    fields: Fields
    near_matches: tuple[NearMatch, ...]
    coverage: Coverage | None
    claimed: Claimed
    own_f1: Scores = Field(default_factory=dict)
    overturned: tuple[Overturned, ...] = ()
    unscored: str | None  # why there is no score, if there is none

    @property
    def holds(self) -> bool:
        return self.unscored is None and super().holds
