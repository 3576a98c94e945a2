"""report.json. A part that does not apply to a result is null."""

from collections.abc import Container, Iterable
from operator import not_
from statistics import fmean
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, computed_field, model_validator

from benchseal.benchmarks.benchmark import Benchmark
from benchseal.benchmarks.registry import find_benchmark
from benchseal.datasets.dataset import DatasetRef
from benchseal.errors import UsageError
from benchseal.gateway.usage import Usage
from benchseal.model import Backend, Delivery, Environment, SandboxName, Status, Stored, Value
from benchseal.scoring.retrieval import Retrieval
from benchseal.scoring.uncertainty import Interval

Index = Annotated[str, Field(pattern=r"^(0|[1-9][0-9]{0,8})$")]
Score = Annotated[float, Field(ge=0, le=1)]
Scores = dict[str, dict[Index, Score]]
"""By task id, and then by question index."""

MOCK_NOTE = "The mock backend gave one fixed reply to every call. This checks the plumbing and measures nothing."
DEBUG_NOTE = "This is a debug run: a person could step in, and no time limit held. It is never packed or ranked."
NO_SANDBOX_NOTE = "No sandbox: the harness ran as a plain process, and could have read the answers."


class Means(Value):
    question_micro_mean: float | None
    conversation_mean: float | None
    accuracy: float | None = Field(None, exclude_if=lambda share: share is None)  # of a round that a judge scores

    @property
    def headline(self) -> float | None:
        return self.question_micro_mean if self.accuracy is None else self.accuracy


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
    scores: dict[Index, Score]
    # A digit in base 36 for each score, by rising index: the position of its category in the report, from 1.
    categories: str = Field("", pattern="^[1-9a-z]*$")
    unanswerable: tuple[int, ...] = Field((), exclude_if=lambda indexes: not indexes)  # where no category says so
    evidence_ranks: dict[Index, tuple[int | None, ...]] = Field(default_factory=dict)  # null for a turn not retrieved


Cause = Literal["ingest", "crashed", "left_out", "too_long", "filtered", "cut_off", "empty"]


class Failures(Value):
    """The measured failures: those of the harness, the memory or the model. They are part of the scores."""

    questions: int  # that failed in any trial
    by_cause: dict[Cause, tuple[str, ...]]  # their ids, each under its first cause
    attempts: int  # in which a command of the harness failed, whether or not that cost a question
    nothing_asked: bool  # every ingest failed

    def __bool__(self) -> bool:
        return bool(self.questions or self.attempts)

    def among(self, asked: Container[str]) -> Self:
        kept = {cause: tuple(name for name in names if name in asked) for cause, names in self.by_cause.items()}
        by_cause = {cause: names for cause, names in kept.items() if names}
        return self.model_copy(update={"questions": sum(map(len, kept.values())), "by_cause": by_cause})


class Spread(Value):
    """Of the question-micro mean, over trials."""

    lowest: float
    highest: float
    standard_deviation: float


class AnswerLength(Value):
    """Mean numbers of words, over the answerable questions."""

    words: float
    gold_words: float


class CrossCheck(Value):
    """The share of answers that a few rules accept, among those that they can mark. It is never the official score."""

    accuracy: float | None
    questions: int
    interval: Interval | None = None


class Errata(Value):
    """The scores without the questions whose gold answer the public audit found wrong."""

    wrong_golds: int
    question_micro_mean: float | None
    answerable: Group
    ceilings: dict[str, float]  # what a system that is always right would get: `answerable`, and each category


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
    memory_model: str | None = Field(None, exclude_if=not_)
    model_usage: dict[str, Usage] = Field(default_factory=dict, exclude_if=not_)  # where there is a `memory_model`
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


class Percentiles(Value):
    p50: float
    p95: float


class GatewayFigures(Value):
    """What the gateway itself measured, with reused calls as they were first made, and without the judges."""

    question_seconds: Percentiles | None  # in a question's calls to models and stores; over all questions and trials
    question_tokens: Percentiles | None
    shared_calls: int  # made while answering, but for no one question
    tokens: float | None  # of one trial, with the ingest
    cost_usd: float | None
    unknown: dict[str, str]  # why, for each figure that is null


class Outcomes(Value):
    """The answers of all trials, under the names of `diagnosis.Diagnosis`."""

    basis: str  # what counts as right, in words
    answers: dict[str, int]
    questions: dict[str, tuple[str, ...]]  # the ids of those that were not right


class ReusedCalls(Value):
    """The calls of the harness and the judges together, by who paid for them."""

    run: str
    reused: Usage  # as that run, or one before it, was billed
    paid: Usage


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
    figures: dict[str, float | None] = Field({}, exclude_if=lambda figures: not figures)  # the benchmark's own
    control_scores: ControlScores | None = Field(None, exclude_if=lambda scores: scores is None)
    controls: JudgeControls | None = None
    usage: Usage
    scores: Scores  # 1 for correct; means over trials

    @property
    def identity(self) -> tuple[str, Backend, str]:
        """Accuracies can be compared only where this is the same."""
        return self.model, self.backend, self.prompt.sha256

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


class RoundPoint(Value):
    """One round on the curve of an improvement run. Round 0 is the harness as it came."""

    round: int
    failure: str | None = None
    train: Means | None = None
    dev: Means | None = None
    failed_questions: int = 0  # in both pools
    usage: Usage = Field(default_factory=Usage)
    chosen: bool = False


class Headline(Value):
    """The figure that ranks a result, gates on it and chooses a round."""

    name: Literal["question_micro_mean", "accuracy"]
    value: float | None
    interval: Interval | None

    @property
    def is_judged(self) -> bool:
        return self.name == "accuracy"

    @property
    def measure(self) -> str:
        """What `--on` calls it."""
        return "judge" if self.is_judged else "f1"

    @property
    def title(self) -> str:
        return "judged accuracy" if self.is_judged else "question-micro mean"


class Report(Stored):
    edition: int = Field(1, ge=1)  # of the rules that its figures follow; see editions.py
    metric: str
    signature: str
    subject: str
    dataset: DatasetRef
    presentation: str
    declares_held_out: bool = False  # the dataset has such a pool, whichever questions these are
    held_out_split: bool = False
    side: Literal["train", "dev", "eval"] | None = None  # null where there is no split
    held_out_measurement: int | None = None  # 1, unless it was forced
    sandbox: SandboxName | None = None
    debug: bool = Field(False, exclude_if=lambda debug: not debug)
    complete: bool
    partial: bool
    questions: int
    failed: Failures | None = None  # null for answers that came with no record of their run
    question_micro_mean: float | None
    conversation_mean: float | None
    answerable: Group
    categories: dict[str, Group]
    declined: Declined
    controls: dict[str, Means]
    intervals: dict[str, Interval | None] = Field(default_factory=dict)  # both means, `answerable`, each category
    trials: tuple[Means, ...]
    spread: Spread | None = None
    answer_length: AnswerLength | None = None
    cross_check: CrossCheck | None = None  # null in reports from before there was one
    errata: Errata | None = None
    notes: tuple[str, ...] = ()
    usage: Usage = Field(default_factory=Usage)
    reused_calls: ReusedCalls | None = Field(None, exclude_if=lambda calls: calls is None)
    run: RunFacts | None = None
    environment: Environment | None = None
    gateway: GatewayFigures | None = None
    outcomes: Outcomes | None = None
    memory: MemoryFigures | None = None
    retrieval: Retrieval | None = None
    rounds: tuple[RoundPoint, ...] = ()
    judges: tuple[JudgeResult, ...] = ()
    agreement: tuple[Agreement, ...] = ()  # one for each pair of judges
    own_verdicts: Scores = Field({}, exclude_if=lambda scores: not scores)  # that came in someone else's file
    tasks: dict[str, TaskResult]

    @model_validator(mode="before")
    @classmethod
    def _derive_the_headline(cls, stated: Any) -> Any:
        return {name: stated[name] for name in stated if name != "headline"} if isinstance(stated, dict) else stated

    @property
    def benchmark(self) -> Benchmark:
        return find_benchmark(self.dataset.benchmark)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def headline(self) -> Headline:
        """The mean by rule or, for a benchmark that is judged, the first judge's accuracy. F1 never stands in."""
        if self.benchmark.headline == "mark":
            interval = self.intervals.get("question_micro_mean")
            return Headline(name="question_micro_mean", value=self.question_micro_mean, interval=interval)
        if not self.judges:
            return Headline(name="accuracy", value=None, interval=None)
        first = self.judges[0]
        return Headline(name="accuracy", value=first.accuracy, interval=first.intervals.get("accuracy"))

    @property
    def headline_judge(self) -> JudgeResult | None:
        return self.judges[0] if self.judges and self.headline.is_judged else None

    @property
    def headline_controls(self) -> dict[str, float | None]:
        """What the controls get on the headline's measure."""
        if not self.headline.is_judged:
            return self.controls_by_rule
        scores = self.headline_judge and self.headline_judge.control_scores
        return {name: scores.accuracy.get(name) if scores else None for name in self.controls}

    @property
    def headline_by_task(self) -> dict[str, float | None]:
        if not self.headline.is_judged:
            return {name: task.reward for name, task in self.tasks.items()}
        scores = self.headline_judge.scores if self.headline_judge else {}
        return {name: fmean(scores[name].values()) if scores.get(name) else None for name in self.tasks}

    @property
    def controls_by_rule(self) -> dict[str, float | None]:
        return {name: means.question_micro_mean for name, means in self.controls.items()}

    @property
    def has_one_question_each(self) -> bool:
        """Then a figure for each conversation would only repeat those of the questions."""
        return self.headline.is_judged and self.questions == len(self.tasks) > 1

    @property
    def used_mock(self) -> bool:
        """For any model of the harness: the reader's, the memory's or that for embeddings."""
        return MOCK_NOTE in self.notes

    def with_notes(self, *notes: str, first: bool = False) -> Self:
        return self.model_copy(update={"notes": notes + self.notes if first else self.notes + notes})

    @property
    def holds(self) -> bool:
        """Every task is measured, and no judge error remains."""
        return not unmeasured(self) and all(judge.finished for judge in self.judges)

    @property
    def has_failures(self) -> bool:
        """What `--strict` does not allow."""
        return bool(self.failed) or any(point.chosen and point.failed_questions for point in self.rounds)


def refuse_debug_runs(named: Iterable[tuple[str, Report]]) -> None:
    if name := next((name for name, report in named if report.debug), None):
        raise UsageError(f"{name} is a debug run, which is never ranked or compared. Make a new run without --debug.")


def unmeasured(report: Report) -> list[TaskResult]:
    return [task for task in report.tasks.values() if task.status == "unmeasured"]


def first_failure(report: Report) -> str | None:
    return next((task.reason for task in report.tasks.values() if task.reason and task.status == "measured"), None)
