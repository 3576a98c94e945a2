"""Answer every question, and keep the files in BENCHSEAL_OUT up to date meanwhile."""

import json
import os
import sys
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from kit.errors import CallError
from kit.task import Question, load_questions, model_name

MAX_THREADS = 64
SAVE_EVERY_SECONDS = 0.25


@dataclass(frozen=True)
class Answer:
    text: str
    retrieved: Sequence[str] | None = None  # ranked turn or session ids; None when the hits have no ids
    trace: Mapping[str, object] | None = None  # any of recall_seconds, context_tokens, recalled


def answer_all(answer: Callable[[Question], str | Answer], *, threads: int | None = None) -> None:
    """Call `answer` for each question: in parallel when the run has a model, else in order.

    A question that raises stays unanswered and the others go on; the process then exits with the reason.
    """
    questions = load_questions()
    waiting = deque(questions)
    failures: list[str] = []

    def work(outputs: _Outputs) -> None:
        for question in _drain(waiting):
            try:
                outputs.add(question.index, answer(question))
            except Exception as error:
                failures.append(_log_failure(question, error, first=not failures))

    with _saving_outputs() as outputs:
        _in_threads(lambda: work(outputs), min(threads or _useful_threads(), len(questions)))
    if failures:
        reason, _ = Counter(failures).most_common(1)[0]
        sys.exit(f"{len(failures)} of {len(questions)} questions failed: {reason}")


def _useful_threads() -> int:
    return min(int(os.environ.get("BENCHSEAL_CONCURRENCY", 1)), MAX_THREADS) if model_name() else 1


def _drain(waiting: deque[Question]) -> Iterator[Question]:
    while True:
        try:
            yield waiting.popleft()
        except IndexError:
            return


def _in_threads(work: Callable[[], None], count: int) -> None:
    others = [threading.Thread(target=work, daemon=True) for _ in range(count - 1)]
    for thread in others:
        thread.start()
    work()
    for thread in others:
        thread.join()


def _log_failure(question: Question, error: Exception, *, first: bool) -> str:
    expected = isinstance(error, CallError)
    if first and not expected:
        sys.excepthook(type(error), error, error.__traceback__)
    reason = " ".join((str(error) if expected else f"{type(error).__name__}: {error}").split())
    sys.stderr.write(f"Question {question.index}: {reason}\n")
    return reason


class _JsonFile:
    """A JSON object by question index. Each entry is encoded once, so that a save is little more than a write."""

    def __init__(self, name: str) -> None:
        self._path = Path(os.environ["BENCHSEAL_OUT"], name)
        self._entries: dict[int, str] = {}
        self._saved = 0

    def add(self, index: int, value: object) -> None:
        self._entries[index] = f'"{index}": {json.dumps(value)}'

    def save(self, *, even_if_empty: bool = False) -> None:
        entries = self._entries.copy()
        if len(entries) > self._saved or (even_if_empty and not entries):
            draft = self._path.with_suffix(".draft")
            draft.write_text("{" + ",\n".join(entries[index] for index in sorted(entries)) + "}\n", encoding="ascii")
            draft.replace(self._path)
            self._saved = len(entries)


class _Outputs:
    def __init__(self) -> None:
        self._answers = _JsonFile("answers.json")
        self._retrieved = _JsonFile("retrieved.json")
        self._traces = _JsonFile("trace.json")

    def add(self, index: int, result: str | Answer) -> None:
        answer = result if isinstance(result, Answer) else Answer(result)
        self._answers.add(index, answer.text)
        if answer.retrieved is not None:
            self._retrieved.add(index, list(answer.retrieved))
        if answer.trace:
            self._traces.add(index, dict(answer.trace))

    def save(self) -> None:
        self._answers.save(even_if_empty=True)
        self._retrieved.save()
        self._traces.save()


@contextmanager
def _saving_outputs() -> Iterator[_Outputs]:
    """Saves by the clock, not after each answer, which would cost the square of their number."""
    outputs, done = _Outputs(), threading.Event()

    def keep_saving() -> None:
        while not done.wait(SAVE_EVERY_SECONDS):
            outputs.save()

    saver = threading.Thread(target=keep_saving, daemon=True)
    saver.start()
    try:
        yield outputs
    finally:
        done.set()
        saver.join()
        outputs.save()
