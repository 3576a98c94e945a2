"""`--reuse-calls`: the model calls of an earlier run that may answer this one's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from benchseal.base.console import say
from benchseal.datasets.selection import Selection
from benchseal.errors import UsageError
from benchseal.gateway.proof import Kind, failure_in
from benchseal.gateway.providers.provider import Provider
from benchseal.gateway.record import RecordedCall, read_calls
from benchseal.gateway.routes import MODEL_ROUTES
from benchseal.judging.folder import read_judges
from benchseal.running.budget import records_of_calls
from benchseal.stored.folder import RunFolder
from benchseal.stored.result import find_run, locate


@dataclass(frozen=True)
class EarlierCalls:
    """The runs whose calls are reused. A `Record` takes a call only for the same request to the same server."""

    runs: tuple[RunFolder, ...] = ()  # of two replies to one request, the later run's is taken

    @classmethod
    def find(cls, path: Path | None, runs_root: Path) -> "EarlierCalls":
        if not path:
            return cls()
        path = locate(path, runs_root)
        runs = _experiments(path) or [RunFolder(path) if path.is_file() else find_run(path, runs_root)]
        for run in runs:
            if not (run.path / "status.json").is_file():
                raise UsageError(f"{path} is a bundle or another file. Calls are reused only from a run's own folder.")
            run.refuse_if_debug("reused")
        return cls(tuple(runs))

    def preferring(self, name: str) -> "EarlierCalls":
        """Where several runs hold a reply, the one at this place in its matrix gives it."""
        return EarlierCalls(tuple(sorted(self.runs, key=lambda run: run.path.as_posix().endswith(f"/{name}"))))

    def say_if_useless(self, selection: Selection, providers: Sequence[Provider]) -> None:
        """Tell the user, before anything is paid for, why the earlier runs will save nothing."""
        if not (self.runs and providers):
            return
        servers = {provider.server for provider in providers}
        calls = (call for run in self.runs for path in records_of_calls(run.path) for call in read_calls(path))
        if not any(call.origin and call.origin.server in servers for call in calls):
            say("Warning: no call of --reuse-calls is known to come from this run's servers, so none is reused.")
        elif selection.presentation not in (before := {run.record.presentation for run in self.runs}):
            say(f"Warning: --reuse-calls names a run with --presentation {min(before)}, whose prompts are not these.")

    def of_attempt(self, task_id: str, trial: int) -> Iterator[RecordedCall]:
        for run in (run for run in self.runs if task_id in run.record.questions):
            for call in read_calls(run.attempt_folder(task_id, trial).calls):
                if call.route in MODEL_ROUTES and not (call.problem or failure_in(call.route, call.as_reply())):
                    yield call

    def of_judges(self) -> list[RecordedCall]:
        """The judges' replies. As within a run, one verdict serves every trial that gave the same answer."""
        return [
            call
            for run in self.runs
            for _, folder in read_judges(run.path)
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


def _experiments(path: Path) -> list[RunFolder]:
    is_matrix = (path / "series.json").exists() and not (path / "run.json").exists()
    records = sorted([*path.glob("[!.]*/run.json"), *path.glob("[!.]*/[!.]*/run.json")]) if is_matrix else []
    return [RunFolder(record.parent) for record in records]
