"""Answer every question, and keep the files in BENCHSEAL_OUT up to date meanwhile."""

import json
import os
import sys
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from kit.blame import give_up, is_under_test, under_test
from kit.calls import announce, current_question
from kit.errors import CallError
from kit.task import Question, load_questions, model_name

MAX_THREADS = 64
SAVE_EVERY_SECONDS = 0.25
# The output folder is small, and holds each file twice while it is saved.
TRACE_CHARACTERS, TRACE_CHARACTERS_EACH = 4_000_000, 50_000


@dataclass(frozen=True)
class Answer:
    text: str
    retrieved: Sequence[str] | None = None  # ranked turn or session ids; None when the hits have no ids
    trace: Mapping[str, object] | None = None  # any of recall_seconds, context_tokens, recalled
    failure: Exception | None = None  # the question failed after its retrieval: all is kept but the text


def answer_all(answer: Callable[[Question], str | Answer], *, threads: int | None = None) -> None:
    """Call `answer` for each question: in parallel when the run has a model, else in order.

    A question that raises stays unanswered and the others go on; the process then exits with the reason.
    """
    questions = load_questions()
    waiting = deque(questions)
    failures: list[Exception] = []
    threads = min(threads or _useful_threads(), len(questions))

    def work(outputs: _Outputs) -> None:
        for question in _drain(waiting):
            current_question.set(question.index)
            try:
                if threads == 1:
                    announce(question.index)
                outputs.add(question.index, _attempt(answer, question))
            except Exception as error:
                _log_failure(question, error, with_traceback=all(map(_is_expected, failures)))
                failures.append(error)

    with _saving_outputs(len(questions)) as outputs:
        _in_threads(lambda: work(outputs), threads)
    current_question.set(None)
    if threads == 1:
        announce(None)
    if failures:
        reason, _ = Counter(map(_reason, failures)).most_common(1)[0]
        error = RuntimeError(f"{len(failures)} of {len(questions)} questions failed: {reason}")
        give_up(under_test(error) if all(map(is_under_test, failures)) else error)


def _attempt(answer: Callable[[Question], str | Answer], question: Question) -> Answer:
    try:
        result = answer(question)
    except CallError as error:
        return Answer("", failure=error)
    return result if isinstance(result, Answer) else Answer(result)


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


def _is_expected(error: Exception) -> bool:
    return isinstance(error, CallError)


def _reason(error: Exception) -> str:
    return " ".join((str(error) if _is_expected(error) else f"{type(error).__name__}: {error}").split())


def _log_failure(question: Question, error: Exception, *, with_traceback: bool) -> None:
    if with_traceback and not _is_expected(error):
        sys.excepthook(type(error), error, error.__traceback__)
    sys.stderr.write(f"Question {question.index}: {_reason(error)}\n")


def _fitted(trace: Mapping[str, object], room: int) -> dict[str, object]:
    """The trace with its numbers, and as much of the recalled text as takes `room` characters of JSON."""
    fitted = {name: value for name, value in trace.items() if name != "recalled" and len(str(value)) < room}
    recalled, kept = trace.get("recalled"), []
    for whole in map(str, recalled if isinstance(recalled, list | tuple) else ()):
        text = whole[:room]
        while text and len(json.dumps(text)) > room:
            text = text[: len(text) * 3 // 4]
        if text != whole:
            kept.append(f"{text} [The rest of what was recalled is not stored.]")
            break
        kept.append(text)
        room = max(0, room - len(json.dumps(text)) - len(", "))
    return fitted | ({"recalled": kept} if kept else {})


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
            try:
                draft.write_text("{" + ",\n".join(entries[index] for index in sorted(entries)) + "}\n", "ascii")
                draft.replace(self._path)
            finally:
                draft.unlink(missing_ok=True)
            self._saved = len(entries)

    def make_room(self) -> None:
        self._path.unlink(missing_ok=True)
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
            with suppress(TypeError, ValueError):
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


@contextmanager
def _saving_outputs(questions: int) -> Iterator[_Outputs]:
    """Saves by the clock, not after each answer, which would cost the square of their number."""
    outputs, done = _Outputs(questions), threading.Event()

    def keep_saving() -> None:
        while not done.wait(SAVE_EVERY_SECONDS):
            with suppress(OSError):  # the last save reports it
                outputs.save()

    saver = threading.Thread(target=keep_saving, daemon=True)
    saver.start()
    try:
        yield outputs
    finally:
        done.set()
        saver.join()
        outputs.save()
