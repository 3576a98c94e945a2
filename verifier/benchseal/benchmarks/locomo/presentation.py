"""How questions are put to a harness: `harbor` with its suffixes and options, or `open` with none."""

import hashlib
import random
from dataclasses import replace
from functools import cache
from importlib.resources import files

from benchseal.benchmarks.keys import AnswerKey, Category, Gold
from benchseal.model import Presentation, Question, Task

REFUSAL = "Not mentioned in the conversation"
DATE_HINT = " Use DATE of CONVERSATION to answer with an approximate date."
OPTIONS_LEAD = " Select the correct answer: "


def declines(answer: str) -> bool:
    lowered = answer.lower()
    return "not mentioned" in lowered or "no information available" in lowered


def options(key: AnswerKey, gold: Gold) -> tuple[str, str]:
    """Options (a) and (b) of an adversarial question, in the order that Harbor gives them."""
    return (REFUSAL, gold.trap) if _refusal_is_first(key.sample_id, gold.index) else (gold.trap, REFUSAL)


@cache
def _refusal_is_first(sample_id: str, index: int) -> bool:
    digest = hashlib.md5(f"{sample_id}::{index}".encode(), usedforsecurity=False).hexdigest()
    return random.Random(int(digest[:8], 16)).random() < 0.5


def wording(key: AnswerKey, gold: Gold, presentation: Presentation) -> str:
    if presentation == "harbor" and gold.category is Category.TEMPORAL:
        return gold.question + DATE_HINT
    if presentation == "harbor" and gold.category is Category.ADVERSARIAL:
        a, b = options(key, gold)
        return f"{gold.question}{OPTIONS_LEAD}(a) {a} (b) {b}."
    return gold.question


def present(key: AnswerKey, presentation: Presentation) -> Task:
    """The public half of a key, under the dataset's own indexes."""
    instruction = (
        files("benchseal.benchmarks.locomo").joinpath(f"instruction-{presentation}.md").read_text(encoding="utf-8")
    )
    questions = tuple(Question(gold.index, wording(key, gold, presentation)) for gold in key.golds)
    return Task(key.task_id, instruction, key.conversation, questions)


def hand_out(key: AnswerKey, presentation: Presentation, seed: int) -> tuple[Task, dict[int, int]]:
    """The task as a harness gets it, and the dataset's index for each index that the harness sees."""
    task = present(key, presentation)
    if presentation == "harbor":
        return task, {question.index: question.index for question in task.questions}
    # Position gives the category away, so `open` hides it. Sorting by hash is the same on every Python.
    shuffled = sorted(task.questions, key=lambda q: hashlib.sha256(f"{seed}:{task.id}:{q.index}".encode()).digest())
    renumbered = tuple(Question(shown, question.question) for shown, question in enumerate(shuffled))
    return replace(task, questions=renumbered), {shown: question.index for shown, question in enumerate(shuffled)}
