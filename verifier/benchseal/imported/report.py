"""What `verify` adds to a report."""

from collections.abc import Iterable
from itertools import islice
from typing import Literal

from pydantic import Field

from benchseal.imported.matching.fields import Fields
from benchseal.model import Value
from benchseal.scoring.report import Group, Report, Scores

Code = Literal[
    "dropped-category",
    "dropped-questions",
    "duplicate-rows",
    "altered-questions",
    "unknown-questions",
    "altered-golds",
    "altered-categories",
    "category-names",
    "adversarial-grading",
    "summary-mismatch",
    "mixed-denominators",
    "claim-mismatch",
    "gold-matches",
    "comma-stuffing",
    "verdicts-contradict-answers",
    "above-ceiling",
    "reasoning-in-answers",
]

_EVIDENCE_LINES = 5


class Finding(Value):
    """A fact about a result. `count` says how many cases there are, and `evidence` shows the first few."""

    code: Code
    message: str
    count: int
    evidence: tuple[str, ...]


def finding(code: Code, message: str, count: int, evidence: Iterable[str]) -> Finding:
    return Finding(code=code, message=message, count=count, evidence=tuple(islice(evidence, _EVIDENCE_LINES)))


def quote(text: str) -> str:
    line = " ".join(text[:1000].encode(errors="replace").decode().split())
    return f'"{line[:117]}..."' if len(line) > 120 else f'"{line}"'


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
    """Figures that others give. The stored ones are means over all of a file's rows, by its own judge and scorer."""

    stored_accuracy: float | None = None
    stored_majority_accuracy: float | None = None
    stored_answerable_accuracy: float | None = None
    other_accuracies: dict[str, float] = Field(default_factory=dict)  # by how the same verdicts were added up
    stored_f1: float | None = None
    summary: dict[str, float] = Field(default_factory=dict)  # the file's own overall figures, by their path
    claim: float | None = None
    claim_matches: str | None = None  # the figure that gives the claim
    contradicted: tuple[str, ...] = ()  # whose verdicts the answers contradict

    @property
    def holds(self) -> bool:
        rests_on_them = any(f"{source} " in f"{self.claim_matches} " for source in self.contradicted)
        return self.claim is None or (self.claim_matches is not None and not rests_on_them)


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
    own_verdicts: Scores = Field(default_factory=dict)  # what the aligned rows state; the mean of several passes
    own_f1: Scores = Field(default_factory=dict)
    overturned: tuple[Overturned, ...] = ()
    findings: tuple[Finding, ...]
    unscored: str | None  # why there is no score, if there is none

    @property
    def holds(self) -> bool:
        return self.unscored is None and super().holds
