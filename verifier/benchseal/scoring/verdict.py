"""The verifier. Runs, controls and other people's files all get their scores from `verify_task`."""

import json
from collections.abc import Mapping
from statistics import fmean

from benchseal.base.storage import sha256
from benchseal.benchmarks.benchmark import Mark
from benchseal.benchmarks.keys import AnswerKey
from benchseal.benchmarks.refusals import REFUSAL
from benchseal.datasets.selection import Selection
from benchseal.errors import UsageError
from benchseal.model import Status, Stored, Value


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
    stale: bool = False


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
    marked = () if answers is None else tuple(_mark_all(selection, key, answers))
    return Verdict(
        task_id=key.task_id,
        trial=trial,
        status="measured" if marked else "unmeasured",
        reason=reason,
        reward=fmean(question.score for question in marked) if marked else None,
        metric=selection.metric,
        data_sha256=selection.dataset.ref.sha256,
        scorer_sha256=selection.benchmark.scorer_sha256,
        answers_sha256=None if answers is None else sha256(answers_json(answers)),
        questions=marked,
    )


def answers_json(answers: Mapping[int, str]) -> bytes:
    """answers.json as we store and hash it."""
    return json.dumps(dict(sorted(answers.items())), indent=1, ensure_ascii=False).encode() + b"\n"


def _mark_all(selection: Selection, key: AnswerKey, answers: Mapping[int, str]) -> list[QuestionVerdict]:
    verdicts = []
    for gold in key.golds:
        answer = answers.get(gold.index, "")
        mark = selection.benchmark.mark(key, gold, answer, selection.presentation)
        if not (isinstance(mark, Mark) and 0 <= mark.score <= 1 and gold.category in selection.benchmark.categories):
            raise UsageError(
                f"The benchmark '{selection.benchmark.name}' gave {mark!r} for {key.sample_id}/{gold.index}, of the "
                f"category '{gold.category}'. Mend it to give a Mark from 0 to 1, and to list each category."
            )
        verdicts.append(
            QuestionVerdict(
                index=gold.index,
                category=gold.category,
                question=gold.question,
                gold=gold.answer if gold.answerable else REFUSAL,
                evidence=gold.evidence,
                answer=answer,
                declined=mark.declined,
                rule=mark.rule,
                score=mark.score,
                stale=mark.stale,
            )
        )
    return verdicts
