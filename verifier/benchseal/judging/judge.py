"""A judge and its verdicts so far. They are kept by case, so the same answer is never judged twice."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pydantic import Field

from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.benchmarks.locomo.metric import Rules
from benchseal.benchmarks.locomo.presentation import REFUSAL, wording
from benchseal.judging.prompts import Case, JudgePrompt
from benchseal.model import Backend, Stored, Value
from benchseal.scoring.verdict import QuestionVerdict, Selection, Verdict

_LETTERS = ("a", "b", "(a)", "(b)")
_PLAIN_REFUSALS = (REFUSAL.lower(), "not mentioned")


class Judgement(Value):
    """`correct` is None for a judge error. There is no reply where a rule decided, or the judge was not reached."""

    correct: bool | None = None
    reply: str | None = None
    rule: str | None = None


class Place(NamedTuple):
    task_id: str
    trial: int
    number: int  # the question's index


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

    def on(self, case: Case | Judgement) -> Judgement:
        return case if isinstance(case, Judgement) else self.judgements.get(case.digest, Judgement())

    def on_answers(self, selection: Selection, verdicts: Iterable[Verdict]) -> dict[Place, Judgement]:
        return {place: self.on(case) for place, case in cases(selection, verdicts)}


def cases(selection: Selection, verdicts: Iterable[Verdict]) -> Iterator[tuple[Place, Case | Judgement]]:
    """For each answer, what to ask a judge or, where there is nothing to weigh, the judgement."""
    for verdict in verdicts:
        key = selection.dataset.key(verdict.task_id)
        for marked in verdict.questions:
            place = Place(verdict.task_id, verdict.trial, marked.index)
            yield place, _case(key, key.golds[marked.index], marked, selection.presentation)


def _case(key: AnswerKey, gold: Gold, marked: QuestionVerdict, presentation: Rules) -> Case | Judgement:
    text = marked.answer.strip().lower()
    if not text:
        return Judgement(correct=False, rule="an empty answer")
    if gold.answerable:
        return Case(gold.question, gold.answer, marked.answer)
    if text.rstrip(".") in _PLAIN_REFUSALS:
        return Judgement(correct=True, rule="a plain refusal")
    if presentation == "harbor" and text in _LETTERS:
        return Judgement(correct=marked.declined, rule="an option's letter")
    return Case(wording(key, gold, "harbor" if presentation == "harbor" else "open"), None, marked.answer)
