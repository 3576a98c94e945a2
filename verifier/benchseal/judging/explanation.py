"""How a judge came to its score for one answer, for people to read."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from benchseal.benchmarks.benchmark import Benchmark, Case
from benchseal.benchmarks.keys import Gold
from benchseal.judging.judge import Judgement
from benchseal.judging.reasoning import without_reasoning

_REASON_FIELDS = ("reason", "reasoning", "explanation")


class Part(NamedTuple):
    """One thing that the judge was asked."""

    point: str  # such as an item of the rubric; empty where the answer is judged whole
    score: float | None  # None without a verdict
    reason: str  # the judge's words, as plain text


class Explanation(NamedTuple):
    parts: tuple[Part, ...]  # none where a rule decided
    working: str  # empty where the score is the mean of the parts
    saw_gold: bool  # or else it was given only the points, or asked whether the answer declines


def explain(benchmark: Benchmark, gold: Gold, answer: str, judgement: Judgement) -> Explanation:
    """`judgement` is that of the whole answer."""
    asked: Sequence[tuple[Case, Judgement]] = judgement.parts
    parts = (
        Part(benchmark.point(gold, case), None if own.correct is None else own.score, _reason(own))
        for case, own in asked
    )
    has_score = asked and judgement.correct is not None
    working = benchmark.working(gold, answer, [own.score for _, own in asked]) if has_score else ""
    return Explanation(tuple(parts), working, saw_gold=any(case.gold == gold.answer for case, _ in asked))


def _reason(judgement: Judgement) -> str:
    """A reply in JSON gives its reason, if it has one. Any other reply is kept whole."""
    text = without_reasoning(judgement.reply or "") or judgement.reply or ""
    before, brace, rest = text.partition("{")
    with suppress(ValueError, RecursionError):
        fields = json.loads(brace + rest[: rest.rfind("}") + 1])
        stated = (str(fields[name]) for name in _REASON_FIELDS if name in fields)
        return " ".join([before.partition("```")[0].strip(), *stated]).strip()
    return text
