"""Fit a prompt to the task: to its instruction, and to the date on which a question is asked."""

import re

from kit.task import Question, fill, load_instruction, wants_a_phrase

OTHER_TASKS = "=== For a task that does not ask for a short phrase ===\n"
"""A line that parts a prompt file in two. A file without it serves every task."""

_FOR_THE_HARNESS = re.compile(r"^(?:#|    )|\.(?:json|md)\b")  # a heading, an example of a file, or a file's name


def how_to_answer() -> str:
    """The paragraphs of the task's instruction that concern a model, which reads and writes no files."""
    paragraphs = load_instruction().strip().split("\n\n")
    return "\n\n".join(paragraph for paragraph in paragraphs if not _FOR_THE_HARNESS.search(paragraph))


def for_this_task(prompt: str) -> str:
    """The part of a prompt that suits the task, with `{instruction}` filled in."""
    for_phrases, parted, for_others = prompt.partition(OTHER_TASKS)
    return fill(for_others if parted and not wants_a_phrase() else for_phrases, instruction=how_to_answer())


def render_question(question: Question) -> str:
    """The question with its date, if it has one. Words such as `two weeks ago` count from that."""
    return f"{question.question}\n(Asked on {question.date}.)" if question.date else question.question
