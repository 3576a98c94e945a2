"""The `harbor` presentation, with its suffixes and options, and the control that plays what they give away."""

import hashlib
import random
from collections.abc import Sequence
from functools import cache

from rapidfuzz import fuzz, process

from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.benchmarks.locomo.categories import TEMPORAL
from benchseal.benchmarks.refusals import REFUSAL, SHORT_REFUSAL
from benchseal.model import Question

HARBOR, OPEN = "harbor", "open"
DATE_HINT = " Use DATE of CONVERSATION to answer with an approximate date."
OPTIONS_LEAD = " Select the correct answer: "


def harbor_wording(key: AnswerKey, gold: Gold) -> str:
    if not gold.answerable and gold.trap:
        a, b = options(key, gold)
        return f"{gold.question}{OPTIONS_LEAD}(a) {a} (b) {b}."
    return gold.question + (DATE_HINT if gold.category == TEMPORAL else "")


def options(key: AnswerKey, gold: Gold) -> tuple[str, str]:
    """Options (a) and (b) of an adversarial question, in the order that Harbor gives them."""
    return (REFUSAL, gold.trap) if _refusal_is_first(key.sample_id, gold.index) else (gold.trap, REFUSAL)


@cache
def _refusal_is_first(sample_id: str, index: int) -> bool:
    digest = hashlib.md5(f"{sample_id}::{index}".encode(), usedforsecurity=False).hexdigest()
    return random.Random(int(digest[:8], 16)).random() < 0.5


def chosen_option(key: AnswerKey, gold: Gold, answer: str) -> str:
    """Harbor reads any answer of one or three characters as a letter."""
    text = answer.strip().lower()
    if len(text) not in (1, 3) or not gold.trap:
        return text
    a, b = options(key, gold)
    return a if text in ("a", "(a)") else b


def blind(questions: Sequence[Question]) -> dict[int, str]:
    """Declines where there are options, and else copies the trap of the most similar question that has some."""
    stems, traps, plain = [], [], []
    for question in questions:
        stem, has_options, offered = question.question.partition(OPTIONS_LEAD)
        if has_options:
            a, _, b = offered.removeprefix("(a) ").removesuffix(".").partition(" (b) ")
            stems.append(stem)
            traps.append(b if a == REFUSAL else a)
        else:
            plain.append(question)
    answers = {question.index: SHORT_REFUSAL for question in questions}
    for question in plain:
        if nearest := process.extractOne(question.question.removesuffix(DATE_HINT), stems, scorer=fuzz.ratio):
            answers[question.index] = traps[nearest[2]]
    return answers
