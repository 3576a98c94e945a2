"""The metric: the score of one answer. docs/scoring.md states these rules in words."""

import re
import string
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean
from typing import Literal

from benchseal.benchmarks.keys import AnswerKey, Category, Gold
from benchseal.benchmarks.locomo.presentation import declines, options
from benchseal.benchmarks.stemmer import stem

Rules = Literal["harbor", "open", "unknown"]
"""The presentation that answers were given under. `unknown` is the paper's scorer, for other people's files."""

_PUNCTUATION = str.maketrans("", "", string.punctuation)
_FILLERS = re.compile(r"\b(a|an|the|and)\b")


@dataclass(frozen=True)
class Mark:
    score: float
    declined: bool
    rule: str


def metric_name(dataset: str, presentation: Rules) -> str:
    return f"{dataset}.{presentation}.question_micro_mean.v1"


def mark(key: AnswerKey, gold: Gold, answer: str, presentation: Rules) -> Mark:
    if not gold.answerable:
        declined = declines(chosen_option(key, gold, answer) if presentation == "harbor" else answer)
        return Mark(float(declined), declined, "1 for declining, else 0")
    declined = declines(answer)
    if declined and presentation == "open":
        return Mark(0.0, declined, "0 for declining an answerable question")
    if gold.category is Category.MULTI_HOP:
        return Mark(f1_by_parts(answer, gold.answer), declined, "mean of each gold part's best F1")
    return Mark(f1(answer, scored_gold(gold)), declined, "token F1")


def scored_gold(gold: Gold) -> str:
    """An open-domain gold gives its reason after a semicolon, which is not scored."""
    return gold.answer.split(";")[0].strip() if gold.category is Category.OPEN_DOMAIN else gold.answer


def chosen_option(key: AnswerKey, gold: Gold, answer: str) -> str:
    """Harbor reads any answer of one or three characters as a letter."""
    text = answer.strip().lower()
    if len(text) not in (1, 3):
        return text
    a, b = options(key, gold)
    return a if text in ("a", "(a)") else b


def f1(answer: str, gold: str) -> float:
    return _f1(tokens(answer), tokens(gold))


def f1_by_parts(answer: str, gold: str) -> float:
    offered = [tokens(part) for part in set(answer.split(","))]
    wanted = [tokens(part) for part in gold.split(",")]
    return fmean([max(_f1(part, gold_part) for part in offered) for gold_part in wanted])


def tokens(text: str) -> Counter[str]:
    """Do not change the result. Short texts are remembered, since golds and the controls' answers come again."""
    return (_remembered_tokens if len(text) < 200 else _tokens)(text)


def _tokens(text: str) -> Counter[str]:
    return Counter(map(stem, _FILLERS.sub(" ", text.lower().translate(_PUNCTUATION)).split()))


_remembered_tokens = lru_cache(maxsize=8192)(_tokens)


def _f1(answer: Counter[str], gold: Counter[str]) -> float:
    shared = sum(min(answer[token], gold[token]) for token in answer.keys() & gold.keys())
    return 2 * shared / (answer.total() + gold.total()) if shared else 0.0
