"""report.json. A part that does not apply to a result is null."""

from pydantic import Field, JsonValue

from benchseal.datasets.dataset import DatasetRef
from benchseal.model import Backend, Delivery, SandboxName, Status, Stored, Usage, Value
from benchseal.scoring.metric import Rules
from benchseal.scoring.retrieval import Retrieval


class Means(Value):
    question_micro_mean: float | None
    conversation_mean: float | None


class Group(Value):
    questions: int
    mean: float | None


class Declined(Value):
    """The shares of questions that were declined."""

    answerable: float | None
    unanswerable: float | None


class TaskResult(Value):
    """With several trials, the reward and the scores are means over them."""

    status: Status
    reward: float | None
    reason: str | None = None
    scores: dict[str, float]


class Prompt(Value):
    text: str
    sha256: str


class SeenRequest(Value):
    """A request as the gateway saw it, with the middle of long texts left out."""

    task_id: str
    sha256: str
    text: str


class RunFacts(Value):
    id: str
    harness: str
    harness_sha256: str
    memory: str | None
    settings: dict[str, JsonValue]
    prompts: dict[str, Prompt]
    delivery: Delivery
    backend: Backend | None
    model: str | None
    request: SeenRequest | None = None
    call_problems: dict[str, int] = Field(default_factory=dict)


class MemoryFigures(Value):
    """What priming and recalling took. Latency and tokens are the harness's own account."""

    ingest_seconds: float | None
    recall_p50_seconds: float | None
    recall_p95_seconds: float | None
    context_tokens: float | None
    ingest_usage: Usage
    answer_usage: Usage


class RoundPoint(Value):
    """One round on the curve of an improvement run. Round 0 is the harness as it came."""

    round: int
    failure: str | None = None
    train: Means | None = None
    dev: Means | None = None
    usage: Usage = Field(default_factory=Usage)
    chosen: bool = False


class Report(Stored):
    metric: str
    signature: str
    subject: str
    dataset: DatasetRef
    presentation: Rules
    held_out_split: bool = False
    sandbox: SandboxName | None = None
    complete: bool
    partial: bool
    questions: int
    question_micro_mean: float | None
    conversation_mean: float | None
    answerable: Group
    categories: dict[str, Group]
    declined: Declined
    controls: dict[str, Means]
    trials: tuple[Means, ...]
    notes: tuple[str, ...] = ()
    usage: Usage = Field(default_factory=Usage)
    run: RunFacts | None = None
    memory: MemoryFigures | None = None
    retrieval: Retrieval | None = None
    rounds: tuple[RoundPoint, ...] = ()
    tasks: dict[str, TaskResult]
