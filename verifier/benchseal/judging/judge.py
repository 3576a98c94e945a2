"""A judge and its verdicts so far. They are kept by case, so the same answer is never judged twice."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Annotated, Any, NamedTuple

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from benchseal.base.storage import sha256
from benchseal.benchmarks.benchmark import Benchmark, Case, Mark
from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.datasets.selection import Selection
from benchseal.gateway.calls import Json
from benchseal.judging.prompts import JudgePrompt
from benchseal.model import Backend, Stored, Value
from benchseal.scoring.verdict import Verdict

_EMPTY = Mark(0.0, False, "an empty answer")


class Judgement(Value):
    """`correct` is None for a judge error. There is no reply where a rule decided, or the judge was not reached."""

    correct: bool | None = None
    credit: float | None = Field(None, ge=0, le=1)  # if neither 0 nor 1
    reply: str | None = None
    rule: str | None = None
    # Of a whole answer, and never stored: each case with its judgement, and whether failing them all earns as much.
    parts: Annotated[tuple[Any, ...], SkipJsonSchema()] = Field((), exclude=True)
    is_floor: Annotated[bool, SkipJsonSchema()] = Field(False, exclude=True)

    @classmethod
    def of(cls, score: float, reply: str | None = None, rule: str | None = None) -> "Judgement":
        return cls(correct=score == 1, credit=None if score in (0, 1) else score, reply=reply, rule=rule)

    @property
    def score(self) -> float:
        return float(bool(self.correct)) if self.credit is None else self.credit

    @property
    def earned(self) -> float:
        return 0.0 if self.is_floor else self.score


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
    scores_controls: bool = False  # it also judges noop, refuse and the other controls
    reused: int = 0  # verdicts on those that an earlier run paid for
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

    def shares_replies_with(self, other: "Judge") -> bool:
        """Whether an answer declines is asked in the same words under every prompt."""
        return (self.backend, self.model) == (other.backend, other.model)

    def request(self, case: Case, earlier_tries: int = 0, refusals: str = "") -> Json:
        """Without its limit on length. Some models refuse a parameter, so a later try can go without."""
        options = self._options(case)
        refused = re.findall(r"\w+", refusals) if self.brief.form(case).published or not refusals else options
        kept = {name: value for name, value in options.items() if name not in refused}
        return {"model": self.model, "messages": self.brief.messages(case, earlier_tries), **kept}

    def possible_requests(self, case: Case, earlier_tries: int) -> Iterator[Json]:
        """Of one try, whatever was refused before it. The usual one comes first."""
        options = self._options(case)
        for number in range(len(options) + 1):
            for refused in combinations(options, number):
                yield self.request(case, earlier_tries, " ".join(refused))

    def _options(self, case: Case) -> Json:
        published = self.brief.form(case).published
        return published.model_dump(exclude={"max_tokens"}, exclude_none=True) if published else {"temperature": 0}

    def on(self, case: Case) -> Judgement:
        return self.judgements.get(case.digest, _NO_VERDICT)

    def on_answers(self, selection: Selection, verdicts: Iterable[Verdict]) -> dict[Place, Judgement]:
        answers = answers_in(selection, verdicts)
        return {place: self.on_answer(selection.benchmark, answer) for place, answer in answers.items()}

    def on_answer(self, benchmark: Benchmark, answer: Answer) -> Judgement:
        if isinstance(answer.asked, Mark):
            return Judgement.of(answer.asked.score, rule=answer.asked.rule)
        parts = [self.on(case) for case in answer.cases]
        whole: dict[str, object] = {"parts": tuple(zip(answer.cases, parts, strict=True))}
        if failed := next((part for part in parts if part.correct is None), None):
            return failed.model_copy(update=whole)
        replies = [part.reply for part in parts if part.reply is not None]
        score = benchmark.combine(answer.gold, answer.text, [part.score for part in parts])
        whole["is_floor"] = 0 < score < 1 and score == benchmark.combine(answer.gold, answer.text, [0] * len(parts))
        return Judgement.of(score, "\n".join(replies) if replies else None).model_copy(update=whole)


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
