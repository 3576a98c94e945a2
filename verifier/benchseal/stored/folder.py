"""A run on disk. docs/formats.md describes each file."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import Field, JsonValue

from benchseal import limits
from benchseal.base import storage
from benchseal.base.textfiles import as_text, read_own_json
from benchseal.benchmarks.keys import AnswerKey, sample_id_of
from benchseal.datasets.dataset import DatasetRef, reopen_dataset
from benchseal.datasets.selection import Selection
from benchseal.datasets.splits import Split
from benchseal.errors import BenchsealError, UsageError
from benchseal.execution.harness.harness import harness_from, read_folder
from benchseal.execution.harness.provenance import bundled_files
from benchseal.gateway.questions import QuestionCalls
from benchseal.model import (
    Attempt,
    Backend,
    Delivery,
    Environment,
    Harness,
    Outputs,
    QuestionTrace,
    SandboxName,
    Stored,
    Value,
)
from benchseal.scoring.report import RoundPoint
from benchseal.scoring.verdict import Verdict, answers_json, verify_task
from benchseal.stored.migrations import bundled_earlier


class HarnessRecord(Value):
    name: str
    sha256: str
    memory: str | None
    settings: dict[str, JsonValue]


class RunRecord(Stored):
    """run.json: all that decides a run's answers."""

    id: str
    started: str
    benchseal: str
    dataset: DatasetRef
    questions: dict[str, list[int]]
    presentation: str
    seed: int
    delivery: Delivery
    trials: int = Field(ge=1)
    harness: HarnessRecord
    prompt_sha256: dict[str, str]
    backend: Backend | None
    model: str | None
    memory_backend: Backend | None = None
    memory_model: str | None = None  # only where it is not `model`
    embedding_model: str | None
    services: tuple[str, ...]
    sandbox: SandboxName
    image: str | None = None
    reused_state: str | None = None
    ingest_model: str | None = None  # that made a reused state: backend/model, "none" or "unknown"
    reused_calls: str | None = None
    side: Literal["train", "dev", "eval"] | None = None  # None where there is no split
    held_out: bool = False
    held_out_measurement: int | None = None  # 1, unless it was forced
    debug: bool = False
    notes: tuple[str, ...] = ()
    rounds: tuple[RoundPoint, ...] = ()
    limits: dict[str, float | None]

    @property
    def question_ids(self) -> tuple[str, ...]:
        return tuple(f"{task_id}/{index}" for task_id, indexes in self.questions.items() for index in indexes)

    @property
    def model_of_state(self) -> str:
        """The model that its memory had during the ingest."""
        if self.reused_state:
            return self.ingest_model or "unknown"
        if self.memory_model:
            return f"{self.memory_backend}/{self.memory_model}"
        return f"{self.backend}/{self.model}" if self.model else "none"


class BundledFiles(Stored):
    """bundled.json: the files in harness/ that came with benchseal. The others are the user's."""

    files: tuple[str, ...]


class RunStatus(Stored):
    """status.json. A run that was killed still says `running`."""

    state: Literal["running", "complete", "incomplete"]
    reason: str | None = None


class Recall(Stored):
    """recall.json: the harness's retrieved.json and trace.json, under the dataset's indexes."""

    retrieved: dict[int, tuple[str, ...]]
    traces: dict[int, QuestionTrace]

    def without_text(self) -> "Recall":
        blank = {"recalled": (), "hits": None}
        traces = {index: t.model_copy(update=blank) if t.recalled or t.hits else t for index, t in self.traces.items()}
        return self.model_copy(update={"traces": traces})


class OpenScope(Stored):
    """scope.json. It is there for as long as a remote store may hold what the attempt wrote."""

    scope: str = Field(pattern=r"^[0-9a-f]{1,64}$")


@dataclass(frozen=True)
class AttemptFolder:
    path: Path
    task_id: str
    trial: int

    @property
    def calls(self) -> Path:
        return self.path / "calls.jsonl"

    @property
    def state(self) -> Path:
        return self.path / "state"

    def save(self, attempt: Attempt, outputs: Outputs, log: bytes, verdict: Verdict) -> None:
        """attempt.json goes last: an attempt without it did not happen."""
        storage.write(self.path / "log.txt", log, durable=False)
        if attempt.status == "measured":
            storage.write(self.path / "answers.json", answers_json(outputs.answers))
            if outputs.retrieved or outputs.traces:
                recall = Recall(retrieved=dict(outputs.retrieved), traces=dict(outputs.traces))
                storage.write(self.path / "recall.json", recall.model_dump_json(exclude_none=True))
        storage.save(self.path / "verdict.json", verdict)
        storage.save(self.path / "attempt.json", attempt)

    def attempt(self) -> Attempt | None:
        return storage.load_optional(self.path / "attempt.json", Attempt)

    def is_measured(self) -> bool:
        attempt = self.attempt()
        return attempt is not None and attempt.status == "measured"

    def verdict(self) -> Verdict:
        return storage.load(self.path / "verdict.json", Verdict)

    def has_answers(self) -> bool:
        return (self.path / "answers.json").is_file()

    def answers(self) -> dict[int, str]:
        path = self.path / "answers.json"
        document = read_own_json(path, limits.RESULTS_BYTES)
        if not (isinstance(document, dict) and all(index.isdecimal() and len(index) < 10 for index in document)):
            raise UsageError(f"{path} is not an object from index to answer. Restore the file.")
        return {int(index): as_text(answer) for index, answer in document.items()}

    def recall(self) -> Recall:
        return storage.load_optional(self.path / "recall.json", Recall) or Recall(retrieved={}, traces={})

    def question_calls(self) -> QuestionCalls | None:
        """None where it made no call while answering, or the first release ran it."""
        return storage.load_optional(self.path / "question_calls.json", QuestionCalls)

    def set_question_calls(self, calls: QuestionCalls | None) -> None:
        self._keep("question_calls.json", calls)

    def open_scope(self) -> str | None:
        path = self.path / "scope.json"
        return storage.load(path, OpenScope).scope if path.exists() else None

    def set_open_scope(self, scope: str | None) -> None:
        self._keep("scope.json", OpenScope(scope=scope) if scope else None)

    def _keep(self, name: str, value: Stored | None) -> None:
        if value:
            storage.save(self.path / name, value)
        else:
            (self.path / name).unlink(missing_ok=True)


@dataclass(frozen=True)
class RunFolder:
    path: Path
    dataset: str | None = None  # --dataset: where the run's data is, if not where it was

    @cached_property
    def record(self) -> RunRecord:
        record = storage.load(self.path / "run.json", RunRecord)
        # An earlier release had no limit, so more trials than that are believed if their attempts are there.
        if record.trials > limits.TRIALS and record.trials > sum(1 for _ in self.path.glob("attempts/*/*")):
            raise UsageError(
                f"{self.path / 'run.json'} has {record.trials:,} trials, and the limit is {limits.TRIALS}. "
                "Restore the file."
            )
        return record

    def refuse_if_debug(self, treated: str) -> None:
        if self.record.debug:
            raise UsageError(f"{self.path} is a debug run, which is never {treated}. Make a new run without --debug.")

    @property
    def split_path(self) -> Path:
        return self.path / "split.json"

    def status(self) -> RunStatus:
        return storage.load(self.path / "status.json", RunStatus)

    def why_not_run(self) -> str:
        """The reason of an attempt that is not there."""
        status = storage.load_optional(self.path / "status.json", RunStatus)
        return (status and status.reason) or "The run did not get to it."

    def set_status(self, status: RunStatus) -> None:
        storage.save(self.path / "status.json", status)

    @cached_property
    def selection(self) -> Selection:
        dataset = reopen_dataset(self.record.dataset, self.dataset)
        keys = dataset.select(questions=self.record.question_ids)
        return Selection(dataset, keys, dataset.benchmark.presentation(self.record.presentation))

    def harness(self) -> Harness:
        """The harness as it ran, from the run's own copy."""
        harness = harness_from(read_folder(self.path / "harness"), str(self.path / "harness" / "harness.toml"))
        return replace(harness, kit=read_folder(self.path / "kit"), settings=self.record.harness.settings)

    def environment(self) -> Environment | None:
        """None for a run of the first release, and in a bundle of answers only."""
        return storage.load_optional(self.path / "environment.json", Environment)

    def bundled_files(self) -> tuple[str, ...]:
        if (path := self.path / "bundled.json").exists():
            return storage.load(path, BundledFiles).files
        files = read_folder(self.path / "harness")
        return tuple(sorted({*bundled_files(files), *bundled_earlier(files)}))

    def ran_bundled_code(self) -> bool:
        """Whether every file of the harness came with benchseal."""
        harness = self.path / "harness"
        return harness.is_dir() and read_folder(harness).keys() <= set(self.bundled_files())

    def split(self) -> Split | None:
        return storage.load_optional(self.split_path, Split)

    def attempt_folder(self, task_id: str, trial: int) -> AttemptFolder:
        return AttemptFolder(self.path.joinpath("attempts", sample_id_of(task_id), str(trial)), task_id, trial)

    def attempts(self, selection: Selection) -> Iterator[tuple[AnswerKey, AttemptFolder]]:
        """One for each trial of each task, whether or not it has run."""
        for trial in range(1, self.record.trials + 1):
            for key in selection.keys:
                yield key, self.attempt_folder(key.task_id, trial)


def locked(folder: RunFolder) -> AbstractContextManager[None]:
    return holding(folder.path / ".lock")


@contextmanager
def holding(path: Path) -> Iterator[None]:
    try:
        lock = FileLock(path, blocking=False).acquire()
    except Timeout:
        raise BenchsealError(f"{path.parent} is in use by another benchseal. Wait for it, or stop it.") from None
    with lock:
        yield


def stored_verdicts(folder: RunFolder, selection: Selection) -> list[Verdict]:
    return [
        attempt_dir.verdict()
        if attempt_dir.attempt()
        else verify_task(selection, key, None, trial=attempt_dir.trial, reason=folder.why_not_run())
        for key, attempt_dir in folder.attempts(selection)
    ]
