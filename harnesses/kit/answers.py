"""Answer every question, and keep the files in BENCHSEAL_OUT up to date meanwhile."""

# ruff: noqa: PTH105, PTH108, PTH118, PTH123  (pathlib is slow to import)

from __future__ import annotations

import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from kit.blame import give_up
from kit.calls import announce, current_question
from kit.errors import CallError, StoreError, is_under_test, under_test
from kit.task import Question, load_questions, model_name
from kit.values import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from queue import SimpleQueue
    from threading import Thread
    from typing import Any

MAX_THREADS = 64
SAVE_EVERY_SECONDS = 0.25
# The output folder is small, and holds each file twice while it is saved.
TRACE_CHARACTERS, TRACE_CHARACTERS_EACH = 4_000_000, 50_000


class Answer(Value):
    text: str
    retrieved: Sequence[str] | None = None  # ranked turn or session ids; None when the hits have no ids
    trace: Mapping[str, object] | None = None  # any of recall_seconds, context_tokens, recalled, hits
    failure: Exception | None = None  # the question failed after its retrieval: all is kept but the text


_Answerer = Callable[[Question], str | Answer]


def answer_all(answer: _Answerer, *, threads: int | None = None) -> None:
    """Call `answer` for each question: in parallel when the run has a model, else in order.

    A question that raises stays unanswered and the others go on; the process then exits with the reason.
    """
    questions = load_questions()
    answering = Answering(len(questions), threads=threads)

    def announced(question: Question) -> str | Answer:
        announce(question.index)
        return answer(question)

    try:
        for question in questions:
            answering.add(question, announced if answering.threads == 1 else answer)
        answering.finish()
    except UnansweredError as error:
        give_up(error)
    finally:
        answering.save()
        if answering.threads == 1:
            announce(None)


class UnansweredError(StoreError):
    """Some questions failed. The message says how many, and gives the commonest reason."""


class Answering:
    """Answers questions as they are added, and saves by the clock. A save after each would cost their square."""

    def __init__(self, questions: int, *, threads: int | None = None) -> None:
        self.threads = min(threads or _useful_threads(), questions)
        self._questions, self._outputs = questions, _Outputs(questions)
        self._failures: list[Exception] = []
        self._workers: list[Thread] = []
        self._saver: Thread | None = None
        if questions > 1:  # most sandboxes of a long run have one question, and start sooner without threads
            import queue
            import threading

            self._waiting: SimpleQueue[tuple[Question, _Answerer] | None] = queue.SimpleQueue()
            self._done = threading.Event()
            self._saver = _started(self._keep_saving)

    def add(self, question: Question, answer: _Answerer) -> None:
        """With one thread, the question is answered on the caller's, before this returns."""
        if self.threads == 1:
            self._answer(question, answer)
            return
        self._waiting.put((question, answer))
        if len(self._workers) < self.threads:
            self._workers.append(_started(self._work))

    def finish(self) -> None:
        """Waits for every answer and saves them. Raises `UnansweredError` if any question failed."""
        for _ in self._workers:
            self._waiting.put(None)
        for worker in self._workers:
            worker.join()
        self.save()
        if self._failures:
            reason, _ = Counter(map(_reason, self._failures)).most_common(1)[0]
            error = UnansweredError(f"{len(self._failures)} of {self._questions} questions failed: {reason}")
            raise under_test(error) if all(map(is_under_test, self._failures)) else error

    def save(self) -> None:
        """Saves what there is, for the last time."""
        if self._saver:
            self._done.set()
            self._saver.join()
        self._outputs.save()

    def _work(self) -> None:
        while job := self._waiting.get():
            self._answer(*job)

    def _answer(self, question: Question, answer: _Answerer) -> None:
        current_question.set(question.index)
        try:
            self._outputs.add(question.index, _attempt(answer, question))
        except Exception as error:
            _log_failure(question, error, with_traceback=all(map(_is_expected, self._failures)))
            self._failures.append(error)
        finally:
            current_question.set(None)

    def _keep_saving(self) -> None:
        while not self._done.wait(SAVE_EVERY_SECONDS):
            with suppress(OSError):  # the last save reports it
                self._outputs.save()


def _attempt(answer: _Answerer, question: Question) -> Answer:
    try:
        result = answer(question)
    except CallError as error:
        return Answer("", failure=error)
    return result if isinstance(result, Answer) else Answer(result)


def _useful_threads() -> int:
    return min(int(os.environ.get("BENCHSEAL_CONCURRENCY", 1)), MAX_THREADS) if model_name() else 1


def _started(work: Callable[[], None]) -> Thread:
    import threading

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def _is_expected(error: Exception) -> bool:
    return isinstance(error, CallError | StoreError)


def _reason(error: Exception) -> str:
    return " ".join((str(error) if _is_expected(error) else f"{type(error).__name__}: {error}").split())


def _log_failure(question: Question, error: Exception, *, with_traceback: bool) -> None:
    if with_traceback and not _is_expected(error):
        sys.excepthook(type(error), error, error.__traceback__)
    sys.stderr.write(f"Question {question.index}: {_reason(error)}\n")


def _fitted(trace: Mapping[str, Any], room: int) -> dict[str, object]:
    """The trace with its numbers, and as much of the recalled text as takes `room` characters of JSON."""
    texts = ("recalled", "hits")
    fitted = {name: value for name, value in trace.items() if name not in texts and len(str(value)) < room}
    if "hits" in trace:
        share = room // max(1, sum("text" in hit for hit in trace["hits"]))
        fitted["hits"] = [_fitted_hit(hit, share) for hit in trace["hits"]]
    recalled, kept = trace.get("recalled"), []
    for whole in map(str, recalled if isinstance(recalled, list | tuple) else ()):
        if (text := _start_of(whole, room)) != whole:
            kept.append(f"{text} [The rest of what was recalled is not stored.]")
            break
        kept.append(text)
        room = max(0, room - len(json.dumps(text)) - len(", "))
    return fitted | ({"recalled": kept} if kept else {})


def _fitted_hit(hit: Mapping[str, Any], room: int) -> Mapping[str, object]:
    text = _start_of(hit.get("text", ""), room)
    return hit if text == hit.get("text", "") else {**hit, "text": text, "cut": True}


def _start_of(whole: str, room: int) -> str:
    text = whole[:room]
    while text and len(json.dumps(text)) > room:
        text = text[: len(text) * 3 // 4]
    return text


class _JsonFile:
    """A JSON object by question index. Each entry is encoded once, so that a save is little more than a write."""

    def __init__(self, name: str) -> None:
        self._path = os.path.join(os.environ["BENCHSEAL_OUT"], name)
        self._entries: dict[int, str] = {}
        self._saved = 0

    def add(self, index: int, value: object) -> None:
        self._entries[index] = f'"{index}": {json.dumps(value)}'

    def save(self, *, even_if_empty: bool = False) -> None:
        entries = self._entries.copy()
        if len(entries) > self._saved or (even_if_empty and not entries):
            draft = f"{self._path}.draft"
            try:
                with open(draft, "wb") as file:
                    file.write(("{" + ",\n".join(entries[index] for index in sorted(entries)) + "}\n").encode())
                os.replace(draft, self._path)
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(draft)
            self._saved = len(entries)

    def make_room(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._path)
        self._saved = 0


class _Outputs:
    def __init__(self, questions: int) -> None:
        self._answers = _JsonFile("answers.json")
        self._retrieved = _JsonFile("retrieved.json")
        self._traces = _JsonFile("trace.json")
        self._trace_room = min(TRACE_CHARACTERS // max(questions, 1), TRACE_CHARACTERS_EACH)

    def add(self, index: int, answer: Answer) -> None:
        if not answer.failure:
            self._answers.add(index, answer.text)
        if answer.retrieved is not None:
            self._retrieved.add(index, list(answer.retrieved))
        problem = answer.failure.problem if isinstance(answer.failure, CallError) else None
        if trace := {**(answer.trace or {}), **({"problem": problem} if problem else {})}:
            with suppress(TypeError, ValueError, AttributeError):
                self._traces.add(index, _fitted(trace, self._trace_room))
        if answer.failure:
            raise answer.failure

    def save(self) -> None:
        """In a full folder the trace gives way to the ids, and both give way to the answers."""
        try:
            self._save_what_is_scored()
        except OSError:
            self._traces.make_room()
            self._retrieved.make_room()
            self._save_what_is_scored()
        with suppress(OSError):
            self._traces.save()

    def _save_what_is_scored(self) -> None:
        self._answers.save(even_if_empty=True)
        self._retrieved.save()
