"""What a report says about its judges."""

from pydantic import Field

from benchseal.gateway.usage import Usage
from benchseal.model import Backend, Value
from benchseal.scoring.tables import Group, Scores
from benchseal.scoring.uncertainty import Interval


class Prompt(Value):
    text: str
    sha256: str


class ControlRate(Value):
    """How often a judge went wrong on one kind of answer whose truth is known."""

    answers: int
    rate: float | None


class JudgeControls(Value):
    false_reject: ControlRate
    false_accept: ControlRate
    false_accept_by_kind: dict[str, ControlRate]
    errors: int


class JudgedErrata(Value):
    accuracy: Group  # without the wrong golds
    judged_correct: float  # how many of the wrong golds' questions passed; a mean over trials
    above_ceiling: tuple[str, ...]  # keys of Errata.ceilings


class ControlScores(Value):
    """What the same judge gives to answers that take no skill, over the questions of its `accuracy`."""

    accuracy: dict[str, float | None]  # by control
    errors: int  # their answers with no verdict
    reused: int  # verdicts that an earlier run paid for
    mistakes: dict[str, ControlRate] = Field(default_factory=dict)  # of oracle and refuse, on questions of fact


class JudgeResult(Value):
    """`accuracy` is over all questions where it is the headline, and else over the answerable ones.

    No share is given while an answer lacks its verdict.
    """

    name: str
    model: str
    backend: Backend
    prompt_name: str
    prompt: Prompt
    accuracy: float | None
    questions: int
    errors: int  # answers with no verdict, over all trials
    unreadable: int  # those of them to which the judge did reply
    reason: str | None = None  # why errors remain
    categories: dict[str, Group]  # where the questions have no answer, the share that declined
    intervals: dict[str, Interval | None]  # `accuracy`, and each category
    errata: JudgedErrata | None = None
    figures: dict[str, float | None] = Field(default_factory=dict)  # the benchmark's own
    control_scores: ControlScores | None = None
    controls: JudgeControls | None = None
    stated: int = 0  # answers whose verdict has a call on record, but no reply to check it by
    usage: Usage
    scores: Scores  # 1 for correct; means over trials

    @property
    def identity(self) -> tuple[str, Backend, str]:
        """Accuracies can be compared only where this is the same."""
        return self.model, self.backend, self.prompt.sha256

    @property
    def can_decide(self) -> bool:
        """Whether it has a real verdict on every answer."""
        return not self.errors and self.backend != "mock"

    @property
    def finished(self) -> bool:
        return not any(part and part.errors for part in (self, self.controls, self.control_scores))


class Disagreement(Value):
    question_id: str
    trial: int
    accepted_by: str


class Agreement(Value):
    """Over the answers to answerable questions that both judges read. Kappa is null if neither ever varied."""

    judges: tuple[str, str]
    answers: int
    agreed: float
    kappa: float | None
    disagreements: tuple[Disagreement, ...]
