"""What a run's records of calls add up to. They can hold gigabytes, so each is read once and then let go."""

from collections import Counter, defaultdict

from benchseal.benchmarks.keys import AnswerKey
from benchseal.datasets.selection import Selection
from benchseal.gateway.calls import EMBEDDINGS, REFUSED
from benchseal.gateway.questions import QuestionCalls
from benchseal.gateway.record import RecordedCall, read_calls
from benchseal.gateway.routes import CHAT_ROUTES
from benchseal.gateway.usage import Usage
from benchseal.stored.folder import AttemptFolder, RunFolder, RunRecord
from benchseal.stored.gateway_figures import Spending, Spent


class CallTotals:
    def __init__(self, folder: RunFolder, selection: Selection) -> None:
        self.by_phase: dict[str, Usage] = defaultdict(Usage)
        self.by_model: dict[str, Usage] = defaultdict(Usage)  # only where there is a --memory-model
        self.problems: Counter[str] = Counter()
        self.backends: set[str | None] = {folder.record.backend, folder.record.memory_backend}
        self.asked_a_model: set[AttemptFolder] = set()
        self.spending = Spending()
        for key, attempt_dir in folder.attempts(selection):
            self._add(folder.record, key, attempt_dir)

    def _add(self, record: RunRecord, key: AnswerKey, attempt_dir: AttemptFolder) -> None:
        spent, while_answering = {}, 0
        for call in read_calls(attempt_dir.calls):
            self.by_phase[call.phase] += call.usage
            if record.memory_model and call.usage.requests:
                self.by_model[_model_of(call, record)] += call.usage
            if call.problem:
                self.problems[call.problem] += 1
            if call.origin:  # only a call names the backend of the embeddings
                self.backends.add(call.origin.backend)
            if call.phase == "answer" and call.route in CHAT_ROUTES and not call.for_memory:
                self.asked_a_model.add(attempt_dir)
            while_answering += call.phase == "answer" and call.route != REFUSED
            spent[call.sha256] = Spent.by(call)
            self.spending.lacks_tokens |= spent[call.sha256].tokens is None
        self.spending.add(
            key, attempt_dir, attempt_dir.question_calls() or QuestionCalls(unnamed=while_answering), spent
        )


def _model_of(call: RecordedCall, record: RunRecord) -> str:
    if call.for_memory:
        return str(record.memory_model)
    return str(record.model if record.model and call.route != EMBEDDINGS else record.embedding_model)
