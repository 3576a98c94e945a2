"""report.json. A part that does not apply to a result is null."""

from collections.abc import Container, Iterable, Mapping
from typing import Any, Literal, Self

from pydantic import Field, JsonValue, computed_field, model_validator

from benchseal.base.words import score
from benchseal.benchmarks.benchmark import ANSWERABLE, Benchmark
from benchseal.benchmarks.registry import find_benchmark
from benchseal.datasets.dataset import DatasetRef
from benchseal.errors import UsageError
from benchseal.gateway.usage import Usage
from benchseal.model import Backend, Delivery, Environment, SandboxName, Status, Stored, Value
from benchseal.scoring.findings import Code, Finding
from benchseal.scoring.judged import Agreement, JudgeResult, Prompt
from benchseal.scoring.retrieval import Retrieval
from benchseal.scoring.scores import Missing, Score
from benchseal.scoring.tables import ByIndex, Figure, Group, Index, ScoreRow, Scores, ScoreTable
from benchseal.scoring.uncertainty import Interval

EDITION = 3  # of the rules that the figures follow; see stored/migrations.py

DEBUG_NOTE = "This is a debug run: a person could step in, and no time limit held. It is never packed or ranked."


class Means(Value):
    question_micro_mean: float | None
    conversation_mean: float | None
    accuracy: float | None = None  # of a round that a judge scores

    @property
    def headline(self) -> float | None:
        return self.question_micro_mean if self.accuracy is None else self.accuracy


class Declined(Value):
    """The shares of questions that were declined."""

    answerable: float | None
    unanswerable: float | None


class TaskResult(Value):
    """With several trials, the reward and the scores are means over them."""

    status: Status
    reward: float | None
    reason: str | None = None
    scores: ByIndex
    # A digit in base 36 for each score, by rising index: the position of its category in the report, from 1.
    categories: str = Field("", pattern="^[1-9a-z]*$")
    unanswerable: tuple[int, ...] = ()  # where no category says so
    evidence_ranks: dict[Index, tuple[int | None, ...]] = Field(default_factory=dict)  # null for a turn not retrieved


Cause = Literal["ingest", "crashed", "left_out", "too_long", "filtered", "cut_off", "empty"]


class Failures(Value):
    """The measured failures: those of the harness, the memory or the model. They are part of the scores."""

    questions: int  # that failed in any trial
    answers: int | None = None  # that failed, over all trials
    by_cause: dict[Cause, tuple[str, ...]]  # their ids, each under its first cause
    attempts: int  # in which a command of the harness failed, whether or not that cost a question
    nothing_asked: bool  # every ingest failed

    def __bool__(self) -> bool:
        return bool(self.questions or self.attempts)

    def among(self, asked: Container[str]) -> Self:
        kept = {cause: tuple(name for name in names if name in asked) for cause, names in self.by_cause.items()}
        by_cause = {cause: names for cause, names in kept.items() if names}
        return self.model_copy(
            update={"questions": sum(map(len, kept.values())), "answers": None, "by_cause": by_cause}
        )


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
    memory_model: str | None = None
    model_usage: dict[str, Usage] = Field(default_factory=dict)  # where there is a `memory_model`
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
    """The lead score, as report.json states it."""

    name: Literal["question_micro_mean", "accuracy"]
    value: float | None
    interval: Interval | None


class Report(Stored):
    edition: int = Field(1, ge=1)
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
    debug: bool = False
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
    figures: dict[str, float | None] = Field(default_factory=dict)  # the benchmark's own, by rule
    trials: tuple[Means, ...]
    spread: Spread | None = None
    answer_length: AnswerLength | None = None
    cross_check: CrossCheck | None = None  # null where the score by rule is not F1
    errata: Errata | None = None
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    usage: Usage = Field(default_factory=Usage)
    reused_calls: ReusedCalls | None = None
    run: RunFacts | None = None
    environment: Environment | None = None
    gateway: GatewayFigures | None = None
    outcomes: Outcomes | None = None
    memory: MemoryFigures | None = None
    retrieval: Retrieval | None = None
    rounds: tuple[RoundPoint, ...] = ()
    judges: tuple[JudgeResult, ...] = ()
    agreement: tuple[Agreement, ...] = ()  # one for each pair of judges
    own_verdicts: Scores = Field(default_factory=dict)  # that came in someone else's file
    tasks: dict[str, TaskResult]

    @model_validator(mode="before")
    @classmethod
    def _derive_the_headline(cls, stated: Any) -> Any:
        return {name: stated[name] for name in stated if name != "headline"} if isinstance(stated, dict) else stated

    @property
    def benchmark(self) -> Benchmark:
        return find_benchmark(self.dataset.benchmark)

    def __repr__(self) -> str:
        lead = self.lead
        figure = f"{lead.title} {score(lead.overall.mean)} over {self.questions:,} questions"
        codes = ", ".join(dict.fromkeys(finding.code for finding in self.findings)) or "none"
        return " ".join(f"<Report of {self.subject} on {self.dataset.title}: {figure}; findings: {codes}>".split())

    __str__ = __repr__

    @property
    def lead(self) -> Score:
        """The score that ranks the result, gates on it and chooses a round. No other stands in while it is missing."""
        return self._by_judge(self.judges[0] if self.judges else None) if self.benchmark.is_judged else self.by_rule

    def scores(self) -> list[Score]:
        """All that there are, the lead first."""
        judged = [self._by_judge(judge) for judge in self.judges]
        scores = [*(judged or [self.lead]), self.by_rule] if self.benchmark.is_judged else [self.by_rule, *judged]
        if self.own_verdicts:
            scores.append(self._by_own_verdicts())
        if (checked := self.cross_check) and checked.questions:
            overall = Figure(questions=checked.questions, mean=checked.accuracy, interval=checked.interval)
            name, meaning = "cross-check", "whether a few rules find the gold in an answer"
            scores.append(Score(id=name, title=name, unit=name, meaning=meaning, overall=overall))
        return scores

    @property
    def by_rule(self) -> Score:
        """The score that takes no model."""
        groups = self.categories
        if not self.benchmark.is_judged and self.answerable.questions < self.questions:
            groups = groups | {ANSWERABLE: self.answerable}
        overall = Group(questions=self.questions, mean=self.question_micro_mean)
        marking = self.benchmark.marking
        return Score(
            id=marking.id,
            title=f"{marking.name} (not the score)" if self.benchmark.is_judged else marking.title or marking.name,
            unit=marking.name,
            meaning=marking.meaning,
            overall=Figure(**dict(overall), interval=self.intervals.get("question_micro_mean")),
            categories=_with_intervals(groups, self.intervals),
            by_question={name: task.scores for name, task in self.tasks.items()},
            controls={name: means.question_micro_mean for name, means in self.controls.items()},
            figures=self.figures,
            missing=self._missing(overall.mean, "questions left out"),
        )

    def _by_judge(self, judge: JudgeResult | None) -> Score:
        known = judge.control_scores.accuracy if judge and judge.control_scores else {}
        mean, intervals = (judge.accuracy, judge.intervals) if judge else (None, {})
        cause: Missing = "no judge" if not judge else "judge errors" if judge.errors else "questions left out"
        return Score(
            id="judge",
            title="judged accuracy",
            unit="judge",
            meaning=f"the credit that {f'the judge {judge.name}' if judge else 'a judge'} gives an answer",
            overall=Figure(
                questions=judge.questions if judge else self.questions, mean=mean, interval=intervals.get("accuracy")
            ),
            categories=_with_intervals(judge.categories, intervals) if judge else {},
            by_question=judge.scores if judge else {},
            controls={name: known.get(name) for name in self.controls},
            figures=judge.figures if judge else {},
            missing=self._missing(mean, cause),
            judge=judge,
        )

    def _by_own_verdicts(self) -> Score:
        table = self.table(self.own_verdicts).for_accuracy(self.benchmark)
        return Score(
            id="verdicts",
            title="own verdicts",
            unit="own verdict",
            meaning="the verdict that the file gives its own answer",
            overall=table.figure(),
            categories={name: part.figure() for name in self.categories if (part := table.only(name))},
            by_question=self.own_verdicts,
        )

    def _missing(self, mean: float | None, cause: Missing) -> Missing | None:
        return None if mean is not None else "unmeasured" if unmeasured(self) else cause

    def table(self, scores: Scores) -> ScoreTable:
        """The questions that have one of these scores, each with its category."""
        rows, by_number = [], dict(enumerate(self.benchmark.categories, 1))
        for task_id, task in self.tasks.items():
            categories = [by_number[number] for digit in task.categories if (number := int(digit, 36)) in by_number]
            if len(categories) != len(task.scores):
                raise UsageError(
                    f"{self.subject} lacks the categories of {task_id}. Rebuild it with `benchseal report`."
                )
            for index, category in zip(sorted(task.scores, key=int), categories, strict=True):
                if (own := scores.get(task_id, {}).get(index)) is not None:
                    answerable = (
                        category != self.benchmark.unanswerable_category and int(index) not in task.unanswerable
                    )
                    rows.append(ScoreRow(task_id, int(index), category, answerable, own))
        return ScoreTable(tuple(rows))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def headline(self) -> Headline:
        lead = self.lead
        name: Literal["accuracy", "question_micro_mean"] = "accuracy" if lead.id == "judge" else "question_micro_mean"
        return Headline(name=name, value=lead.overall.mean, interval=lead.overall.interval)

    @property
    def has_one_question_each(self) -> bool:
        """Then a figure for each conversation would only repeat those of the questions."""
        return self.benchmark.is_judged and self.questions == len(self.tasks) > 1

    def has(self, code: Code) -> bool:
        return any(finding.code == code for finding in self.findings)

    @property
    def unranking(self) -> tuple[Finding, ...]:
        """The findings that take it out of every ranking."""
        return tuple(finding for finding in self.findings if finding.unranks)

    def with_findings(self, *findings: Finding) -> Self:
        return self.model_copy(update={"findings": tuple(dict.fromkeys(self.findings + findings))})

    def with_notes(self, *notes: str, first: bool = False) -> Self:
        return self.model_copy(update={"notes": notes + self.notes if first else self.notes + notes})

    @property
    def holds(self) -> bool:
        """Every task is measured, and no judge error remains."""
        return not unmeasured(self) and all(judge.finished for judge in self.judges)

    @property
    def succeeded(self) -> bool:
        """Whether the command that made it exits 0."""
        return self.holds and not self.has("mostly-failed")

    @property
    def has_failures(self) -> bool:
        """What `--strict` does not allow."""
        return bool(self.failed) or any(point.chosen and point.failed_questions for point in self.rounds)


def _with_intervals(groups: Mapping[str, Group], intervals: Mapping[str, Interval | None]) -> dict[str, Figure]:
    return {name: Figure(**dict(group), interval=intervals.get(name)) for name, group in groups.items()}


def refuse_debug_runs(named: Iterable[tuple[str, Report]]) -> None:
    if name := next((name for name, report in named if report.debug), None):
        raise UsageError(f"{name} is a debug run, which is never ranked or compared. Make a new run without --debug.")


def unmeasured(report: Report) -> list[TaskResult]:
    return [task for task in report.tasks.values() if task.status == "unmeasured"]


def first_failure(report: Report) -> str | None:
    return next((task.reason for task in report.tasks.values() if task.reason and task.status == "measured"), None)
