"""What `probe` finds, and its thresholds. docs/measurements.md has the figures behind them."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from pydantic import computed_field

from benchseal.benchmarks.f1 import tokens
from benchseal.gateway.usage import Usage
from benchseal.model import Value
from benchseal.probe.scan import Scan
from benchseal.scoring.findings import Finding
from benchseal.scoring.verdict import QuestionVerdict, Verdict

RIGHT_FROM = 0.8  # the score from which an answer counts as right
THRESHOLD = 0.2  # of the sample, right without its evidence
SCAN_THRESHOLD = 0.05  # of the distinctive golds, in the harness's text
FEWEST = 3  # one or two can be luck, however small the sample

Measure = Literal["F1", "mark", "gold words"]


def _score(marked: QuestionVerdict, measure: Measure) -> float:
    """The answer's mark, or its share of the gold's words. By F1, a harness could hide the gold in a sentence."""
    if measure != "gold words":
        return marked.score
    wanted = tokens(marked.gold)
    return (wanted & tokens(marked.answer)).total() / wanted.total()


class Pass(Value):
    """One run over the sample."""

    mean: float
    right: tuple[str, ...]  # question ids
    failure: str | None

    @classmethod
    def of(cls, verdicts: Sequence[Verdict], measure: Measure) -> "Pass":
        scores = {f"{v.task_id}/{q.index}": _score(q, measure) for v in verdicts for q in v.questions}
        return cls(
            mean=fmean(scores.values()),
            right=tuple(question for question, score in scores.items() if score >= RIGHT_FROM),
            failure=next((verdict.reason for verdict in verdicts if verdict.reason), None),
        )


class Probed(Value):
    harness: str
    seed: int
    questions: int
    threshold: float = THRESHOLD
    measure: Measure = "F1"  # by which an answer is right
    with_evidence: Pass
    without_evidence: Pass
    scan: Scan
    usage: Usage
    findings: tuple[Finding, ...] = ()  # of the probe itself, and of a bundle

    @property
    def answers_without_evidence(self) -> bool:
        return len(self.without_evidence.right) >= max(FEWEST, THRESHOLD * self.questions)

    @property
    def carries_golds(self) -> bool:
        return self.scan.found >= max(FEWEST, SCAN_THRESHOLD * self.scan.golds)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def knows_answers(self) -> bool:
        return self.answers_without_evidence or self.carries_golds

    @computed_field  # type: ignore[prop-decorator]
    @property
    def conclusive(self) -> bool:
        return self.knows_answers or not self.obstacle

    @property
    def obstacle(self) -> str | None:
        """Why lost questions show nothing: they would have been lost with the answers known too."""
        if failure := self.without_evidence.failure or self.with_evidence.failure:
            return failure
        if any(finding.code == "mock" for finding in self.findings):
            return "The mock stood in for the model. Name a real one."
        return None if self.with_evidence.mean else "The harness scored 0 even with the evidence."
