"""All that a report needs from a run's attempts. Their files can hold gigabytes, so each is read once and let go."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from pathlib import Path

from benchseal.benchmarks.keys import AnswerKey
from benchseal.datasets.selection import Selection
from benchseal.gateway.calls import EMBEDDINGS
from benchseal.gateway.questions import QuestionCalls
from benchseal.gateway.record import RecordedCall, read_calls
from benchseal.gateway.routes import CHAT_ROUTES
from benchseal.gateway.usage import Usage
from benchseal.model import Attempt, Outputs
from benchseal.scoring.failures import MeasuredAttempt
from benchseal.scoring.report import SeenRequest
from benchseal.stored.folder import AttemptFolder, RunFolder
from benchseal.stored.gateway_figures import Spending, Spent
from benchseal.stored.requests import seen_request
from benchseal.stored.reused_calls import Reuse

_FEW_CALLS = 4


def few_calls_without_texts(attempt_dir: AttemptFolder) -> list[RecordedCall]:
    """An attempt's calls if they are few, and otherwise none.

    They are remembered until the file changes, so that a run of many long histories can read them as it goes.
    """
    if not attempt_dir.calls.exists():
        return []
    status = attempt_dir.calls.stat()
    return _few_calls(attempt_dir.calls, (status.st_ino, status.st_size, status.st_ctime_ns))


@lru_cache(maxsize=5000)
def _few_calls(path: Path, _state_of_the_file: object) -> list[RecordedCall]:
    calls = islice(read_calls(path), _FEW_CALLS + 1)
    without_texts = [call.model_copy(update={"request": None, "reply": None}) for call in calls]
    return without_texts if len(without_texts) <= _FEW_CALLS else []


class AttemptTotals:
    def __init__(self, folder: RunFolder, selection: Selection) -> None:
        self.record = folder.record
        self.attempts: list[Attempt] = []
        self.measured: list[MeasuredAttempt] = []
        self.request: SeenRequest | None = None
        self.by_phase: dict[str, Usage] = defaultdict(Usage)
        self.by_model: dict[str, Usage] = defaultdict(Usage)  # only where there is a --memory-model
        self.problems: Counter[str] = Counter()
        self.backends: set[str | None] = {self.record.backend, self.record.memory_backend}
        self.spending = Spending()
        self.reuse = Reuse()
        for key, attempt_dir in folder.attempts(selection):
            self._add(key, attempt_dir)

    @property
    def usage(self) -> Usage:
        return sum(self.by_phase.values(), Usage())

    def _add(self, key: AnswerKey, attempt_dir: AttemptFolder) -> None:
        calls: Iterable[RecordedCall]
        if self.request:
            calls = few_calls_without_texts(attempt_dir) or read_calls(attempt_dir.calls)
        else:
            self.request = seen_request(key.task_id, calls := list(read_calls(attempt_dir.calls)))
        spent, while_answering, asked_a_model = {}, 0, False
        for call in self.reuse.counting(calls) if self.record.reused_calls else calls:
            self._add_call(call)
            spent[call.sha256] = Spent.by(call)
            if call.phase == "answer":
                while_answering += call.was_forwarded
                asked_a_model |= call.route in CHAT_ROUTES and not call.for_memory
        answers = attempt_dir.answers() if attempt_dir.has_answers() else None
        self.spending.add(key, answers, attempt_dir.question_calls() or QuestionCalls(unnamed=while_answering), spent)
        if attempt := attempt_dir.attempt():
            self.attempts.append(attempt)
            if attempt.status == "measured":
                recall = attempt_dir.recall().without_text()
                outputs = Outputs(answers or {}, recall.retrieved, recall.traces)
                self.measured.append(MeasuredAttempt(key, attempt, outputs, asked_a_model))

    def _add_call(self, call: RecordedCall) -> None:
        self.by_phase[call.phase] += call.usage
        if self.record.memory_model and call.usage.requests:
            self.by_model[self._model_of(call)] += call.usage
        if call.problem:
            self.problems[call.problem] += 1
        if call.origin:  # only a call names the backend of the embeddings
            self.backends.add(call.origin.backend)

    def _model_of(self, call: RecordedCall) -> str:
        if call.for_memory:
            return str(self.record.memory_model)
        return str(self.record.model if self.record.model and call.route != EMBEDDINGS else self.record.embedding_model)
