"""What `replay` finds."""

from typing import Literal

from benchseal.bundles.manifest import Level
from benchseal.gateway.usage import Usage
from benchseal.model import SandboxName, Value
from benchseal.scoring.report import Failures, Headline
from benchseal.scoring.uncertainty import Interval


class ChangedAnswer(Value):
    question_id: str
    trial: int
    stored: str
    replayed: str


class Rerun(Value):
    """`level` is the highest that this check shows: `rescored` if only the rerun failed, null after a change."""

    subject: str
    metric: str
    question_micro_mean: float | None
    headline: Headline
    failed: Failures | None  # in the bundle
    level: Level | None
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


class Reproduced(Rerun):
    """The means are of the headline's measure over the sample, and the difference is live minus stored."""

    outcome: Literal["reproduced", "differs"]
    seed: int
    stored_mean: float
    live_mean: float
    difference: float
    interval: Interval
    usage: Usage
