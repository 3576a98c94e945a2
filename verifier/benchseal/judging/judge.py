"""A judge and its verdicts so far. They are kept by case, so the same answer is never judged twice."""

from collections.abc import Iterable, Sequence
from operator import not_
from typing import NamedTuple

from pydantic import Field

from benchseal.base.storage import sha256
from benchseal.benchmarks.benchmark import Benchmark, Case, Mark
from benchseal.benchmarks.keys import AnswerKey, Gold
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


_NO_VERDICT = Judgement.model_construct()


class Place(NamedTuple):
    task_id: str
    trial: int
    number: int  # the question's index


class Answer(NamedTuple):
    gold: Gold
    text: str
    asked: Sequence[Case] | Mark

    @classmethod
    def of(cls, selection: Selection, key: AnswerKey, gold: Gold, text: str) -> "Answer":
        asked = selection.benchmark.cases(key, gold, text, selection.presentation) if text.strip() else _EMPTY
        return cls(gold, text, asked)

    @property
    def cases(self) -> Sequence[Case]:
        return () if isinstance(self.asked, Mark) else self.asked


class Judge(Stored):
    """judge.json. `judgements` are by the digest of their case."""

    model: str
    backend: Backend
    brief: JudgePrompt
    position: int = 0  # among the judges of its result
    controls: bool = False  # it is tested on answers whose truth is known
    scores_controls: bool = Field(False, exclude_if=not_)  # it also judges noop, refuse and the other controls
    reused: int = Field(0, exclude_if=not_)  # verdicts on those that an earlier run paid for
    stop_reason: str | None = None
    judgements: dict[str, Judgement] = Field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.model} ({self.brief.name})"

    @property
    def identity(self) -> str:
        """The same for the same model and words, whatever the prompt's file was called."""
        return sha256(f"{self.backend} {self.model} {self.brief.model_dump_json(exclude={'name'})}")

    def also_doing(self, controls: bool, scores_controls: bool) -> "Judge":
        return self.model_copy(
            update={"controls": self.controls or controls, "scores_controls": self.scores_controls or scores_controls}
        )

    def on(self, case: Case) -> Judgement:
        return self.judgements.get(case.digest, _NO_VERDICT)

    def on_answers(self, selection: Selection, verdicts: Iterable[Verdict]) -> dict[Place, Judgement]:
        answers = answers_in(selection, verdicts)
        return {place: self.on_answer(selection.benchmark, answer) for place, answer in answers.items()}

    def on_answer(self, benchmark: Benchmark, answer: Answer) -> Judgement:
        if isinstance(answer.asked, Mark):
            return Judgement.of(answer.asked.score, rule=answer.asked.rule)
        parts = [self.on(case) for case in answer.cases]
        if failed := next((part for part in parts if part.correct is None), None):
            return failed
        replies = [part.reply for part in parts if part.reply is not None]
        score = benchmark.combine(answer.gold, answer.text, [part.score for part in parts])
        return Judgement.of(score, "\n".join(replies) if replies else None)


def answers_in(selection: Selection, verdicts: Iterable[Verdict]) -> dict[Place, Answer]:
    answers = {}
    for verdict in verdicts:
        key = selection.dataset.key(verdict.task_id)
        for marked in verdict.questions:
            place = Place(verdict.task_id, verdict.trial, marked.index)
            answers[place] = Answer.of(selection, key, key.golds[marked.index], marked.answer)
    return answers


def cases_of(*groups: Iterable[Answer]) -> list[Case]:
    """All that a judge is to be asked about the answers."""
    return [case for answers in groups for answer in answers for case in answer.cases]
