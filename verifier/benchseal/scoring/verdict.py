"""The verifier. Runs, controls and other people's files all get their scores from `verify_task`."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import fmean

from benchseal.base.storage import sha256
from benchseal.benchmarks.keys import AnswerKey
from benchseal.benchmarks.locomo import metric
from benchseal.benchmarks.locomo.presentation import REFUSAL
from benchseal.datasets.dataset import Dataset
from benchseal.model import Status, Stored, Value


@dataclass(frozen=True)
class Selection:
    """The questions that a result covers, and the rules that they are marked by."""

    dataset: Dataset
    keys: tuple[AnswerKey, ...]
    presentation: metric.Rules

    @property
    def metric(self) -> str:
        return metric.metric_name(self.dataset.ref.name, self.presentation)

    @property
    def questions(self) -> int:
        return sum(len(key.golds) for key in self.keys)


class QuestionVerdict(Value):
    index: int
    category: str
    question: str
    gold: str
    evidence: tuple[str, ...]
    answer: str
    declined: bool
    rule: str
    score: float


class Verdict(Stored):
    """The marks of one trial of one task. An unmeasured one has no reward and no questions."""

    task_id: str
    trial: int = 1
    status: Status
    reason: str | None = None
    reward: float | None = None
    metric: str
    data_sha256: str
    scorer_sha256: str
    answers_sha256: str | None = None
    questions: tuple[QuestionVerdict, ...] = ()


def verify_task(
    selection: Selection,
    key: AnswerKey,
    answers: Mapping[int, str] | None,
    *,
    trial: int = 1,
    reason: str | None = None,
) -> Verdict:
    """Mark every question of the key; a missing answer is an empty one. `None` means that the task is unmeasured."""
    marked = () if answers is None else tuple(_mark_all(key, answers, selection.presentation))
    return Verdict(
        task_id=key.task_id,
        trial=trial,
        status="measured" if marked else "unmeasured",
        reason=reason,
        reward=fmean(question.score for question in marked) if marked else None,
        metric=selection.metric,
        data_sha256=selection.dataset.ref.sha256,
        scorer_sha256=scorer_sha256(),
        answers_sha256=None if answers is None else sha256(answers_json(answers)),
        questions=marked,
    )


def answers_json(answers: Mapping[int, str]) -> bytes:
    """answers.json as we store and hash it."""
    return json.dumps(dict(sorted(answers.items())), indent=1, ensure_ascii=False).encode() + b"\n"


@cache
def scorer_sha256() -> str:
    return sha256(Path(metric.__file__).read_text(encoding="utf-8"))


def _mark_all(key: AnswerKey, answers: Mapping[int, str], presentation: metric.Rules) -> list[QuestionVerdict]:
    verdicts = []
    for gold in key.golds:
        answer = answers.get(gold.index, "")
        mark = metric.mark(key, gold, answer, presentation)
        verdicts.append(
            QuestionVerdict(
                index=gold.index,
                category=gold.category.label,
                question=gold.question,
                gold=gold.answer if gold.answerable else REFUSAL,
                evidence=gold.evidence,
                answer=answer,
                declined=mark.declined,
                rule=mark.rule,
                score=mark.score,
            )
        )
    return verdicts
