"""`--reuse-calls`: the model calls of an earlier run that may answer this one's."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from benchseal.errors import UsageError
from benchseal.gateway.calls import EMBEDDINGS, Call
from benchseal.gateway.proof import Kind, failure_in
from benchseal.gateway.providers.mock import mock_reply
from benchseal.gateway.record import Origin, RecordedCall, read_calls, with_requests
from benchseal.gateway.routes import MODEL_ROUTES
from benchseal.judging.folder import read_judges
from benchseal.model import Backend
from benchseal.spec import RunSpec
from benchseal.stored.folder import RunFolder


@dataclass(frozen=True)
class EarlierCalls:
    """A call's hash covers its model, and its origin names its backend. A `Record` takes it only if both match."""

    runs: tuple[RunFolder, ...] = ()  # of two replies to one request, the later run's is taken

    @classmethod
    def of(cls, spec: RunSpec) -> "EarlierCalls":
        if not (path := spec.reuse_calls):
            return cls()
        if not path.exists() and (spec.runs_root / path).exists():
            path = spec.runs_root / path
        runs = _experiments(path, spec) or [RunFolder(path) if path.is_file() else RunFolder.open(path)]
        for run in runs:
            if not (run.path / "status.json").is_file():
                raise UsageError(f"{path} is a bundle or another file. Calls are reused only from a run's own folder.")
            run.refuse_if_debug("reused")
        return cls(tuple(runs))

    def of_attempt(self, task_id: str, trial: int) -> Iterator[RecordedCall]:
        for run in (run for run in self.runs if task_id in run.record.questions):
            for call, body in with_requests(read_calls(run.attempt_folder(task_id, trial).calls)):
                has_failed = call.problem or failure_in(call.route, call.as_reply())
                if call.route in MODEL_ROUTES and not has_failed:
                    yield call if call.origin else _made_by(_backend_of(call, body, run), call)

    def of_judges(self) -> list[RecordedCall]:
        """As within a run, one verdict serves every trial that gave the same answer."""
        return [
            call if call.origin else _made_by(judge.backend, call)
            for run in self.runs
            for judge, folder in read_judges(run.path)
            for call in read_calls(folder.calls)
            if call.status == 200 and not call.problem
        ]

    def measured_failures(self) -> set[tuple[str, Kind]]:
        """The hash of each request whose failure counted against the harness, with how it failed."""
        return {
            (call.sha256, failure.problem)
            for run in self.runs
            for task_id, trial in product(run.record.questions, range(1, run.record.trials + 1))
            if (attempt := run.attempt_folder(task_id, trial)).is_measured()
            for call in read_calls(attempt.calls)
            if (failure := failure_in(call.route, call.as_reply()))
        }

    def answers(self, task_id: str, trial: int) -> set[tuple[int, str]]:
        attempts = (run.attempt_folder(task_id, trial) for run in self.runs if task_id in run.record.questions)
        return {answer for attempt in attempts if attempt.is_measured() for answer in attempt.answers().items()}


def _experiments(path: Path, spec: RunSpec) -> list[RunFolder]:
    """Those of a matrix, with the namesake of this run last."""
    is_matrix = (path / "series.json").exists() and not (path / "run.json").exists()
    own_name = (spec.run_id or "").rpartition("/")[2]
    folders = sorted(record.parent for record in path.glob("*/run.json") if is_matrix)
    return [RunFolder(folder) for folder in sorted(folders, key=lambda folder: folder.name == own_name)]


def _backend_of(call: RecordedCall, body: bytes, run: RunFolder) -> Backend:
    """The first release recorded the chat model's backend alone. Only two backends have embeddings."""
    if call.route != EMBEDDINGS:
        return run.record.backend or "mock"
    return "mock" if call.reply == mock_reply(Call.of_bytes(call.route, body)) else "openai"


def _made_by(backend: Backend, call: RecordedCall) -> RecordedCall:
    return call.model_copy(update={"origin": Origin(backend=backend)})
