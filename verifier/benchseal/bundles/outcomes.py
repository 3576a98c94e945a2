"""What `replay` finds."""

from typing import Literal

from benchseal.bundles.levels import Level
from benchseal.gateway.usage import Usage
from benchseal.model import SandboxName, Value
from benchseal.scoring.findings import Finding
from benchseal.scoring.report import Failures, Headline
from benchseal.scoring.uncertainty import Interval


class ChangedAnswer(Value):
    question_id: str
    trial: int
    part: Literal["answer", "retrieved", "foreign", "failure"] = "answer"
    stored: str
    replayed: str


class Rerun(Value):
    """`level` is the highest that this check shows: `rescored` if only the rerun failed, null after a change."""

    subject: str
    metric: str
    question_micro_mean: float | None
    headline: Headline
    failed: Failures | None  # in the bundle
    findings: tuple[Finding, ...]
    level: Level | None
    stated: tuple[str, ...]  # the keys of the bundle's report whose figures that level does not cover
    sandbox: SandboxName
    questions: int
    changes: tuple[str, ...]
    notes: tuple[str, ...]


class Replayed(Rerun):
    outcome: Literal["replayed", "differs", "not replayable"]
    reason: str | None = None  # why it is not replayable
    calls_replayed: int
    calls_missed: int
    calls_unused: int
    missed_request: str | None = None
    prompt_diff: str | None = None
    differences: tuple[ChangedAnswer, ...]


class Sampled(Value):
    """A measure over the sample. The difference is live minus stored."""

    stored_mean: float
    live_mean: float
    difference: float
    interval: Interval

    @property
    def agrees(self) -> bool:
        return self.interval[0] <= 0 <= self.interval[1]


class Reproduced(Rerun, Sampled):
    """The means are of the headline's measure."""

    outcome: Literal["reproduced", "differs"]
    seed: int
    recall: Sampled | None  # turn recall as a mean over the report's values of k, if the bundle has any
    usage: Usage
