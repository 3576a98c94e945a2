"""A judge and its verdicts so far. They are kept by case, so the same answer is never judged twice."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pydantic import Field

from benchseal.benchmarks.benchmark import Benchmark, Case, Mark
from benchseal.benchmarks.keys import Gold
from benchseal.datasets.selection import Selection
from benchseal.judging.prompts import JudgePrompt
from benchseal.model import Backend, Stored, Value
from benchseal.scoring.verdict import Verdict

_EMPTY = Mark(0.0, False, "an empty answer")


class Judgement(Value):
    """`correct` is None for a judge error. There is no reply where a rule decided, or the judge was not reached."""

    correct: bool | None = None
    credit: float | None = Field(None, ge=0, le=1, exclude_if=lambda credit: credit is None)  # if neither 0 nor 1
    reply: str | None = None
    rule: str | None = None

    @classmethod
    def of(cls, score: float, reply: str | None = None, rule: str | None = None) -> "Judgement":
        return cls(correct=score == 1, credit=None if score in (0, 1) else score, reply=reply, rule=rule)

    @property
    def score(self) -> float:
        return float(bool(self.correct)) if self.credit is None else self.credit


class Place(NamedTuple):
    task_id: str
    trial: int
    number: int  # the question's index


class _Answer(NamedTuple):
    place: Place
    gold: Gold
    text: str
    cases: Sequence[Case] | Mark


class Judge(Stored):
    """judge.json. `judgements` are by the digest of their case."""

    model: str
    backend: Backend
    brief: JudgePrompt
    position: int = 0  # among the judges of its result
    controls: bool = False
    stop_reason: str | None = None
    judgements: dict[str, Judgement] = Field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.model} ({self.brief.name})"

    def on(self, case: Case) -> Judgement:
        return self.judgements.get(case.digest, Judgement())

    def on_answers(self, selection: Selection, verdicts: Iterable[Verdict]) -> dict[Place, Judgement]:
        return {answer.place: self._on_answer(selection.benchmark, answer) for answer in _answers(selection, verdicts)}

    def _on_answer(self, benchmark: Benchmark, answer: _Answer) -> Judgement:
        if isinstance(answer.cases, Mark):
            return Judgement.of(answer.cases.score, rule=answer.cases.rule)
        parts = [self.on(case) for case in answer.cases]
        if failed := next((part for part in parts if part.correct is None), None):
            return failed
        replies = [part.reply for part in parts if part.reply is not None]
        score = benchmark.combine(answer.gold, answer.text, [part.score for part in parts])
        return Judgement.of(score, "\n".join(replies) if replies else None)


def cases(selection: Selection, verdicts: Iterable[Verdict]) -> Iterator[Case]:
    """All that a judge is to be asked about the answers."""
    for answer in _answers(selection, verdicts):
        yield from () if isinstance(answer.cases, Mark) else answer.cases


def _answers(selection: Selection, verdicts: Iterable[Verdict]) -> Iterator[_Answer]:
    for verdict in verdicts:
        key = selection.dataset.key(verdict.task_id)
        for marked in verdict.questions:
            gold, text = key.golds[marked.index], marked.answer
            asked = selection.benchmark.cases(key, gold, text, selection.presentation) if text.strip() else _EMPTY
            yield _Answer(Place(verdict.task_id, verdict.trial, marked.index), gold, text, asked)
