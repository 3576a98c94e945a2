"""Answers that take no skill, which show what a score is worth."""

from collections.abc import Callable, Iterable

from rapidfuzz import fuzz, process

from benchseal.benchmarks.keys import AnswerKey
from benchseal.benchmarks.locomo.metric import scored_gold
from benchseal.benchmarks.locomo.presentation import DATE_HINT, OPTIONS_LEAD, REFUSAL, present
from benchseal.model import Task
from benchseal.scoring.verdict import Selection, Verdict, verify_task

_SHORT_REFUSAL = "Not mentioned"


def noop(task: Task, key: AnswerKey) -> dict[int, str]:
    return {}


def refuse(task: Task, key: AnswerKey) -> dict[int, str]:
    return {question.index: _SHORT_REFUSAL for question in task.questions}


def blind(task: Task, key: AnswerKey) -> dict[int, str]:
    """Never opens the conversation: declines where there are options, and else copies the most similar one's trap."""
    stems, traps, plain = [], [], []
    for question in task.questions:
        stem, has_options, offered = question.question.partition(OPTIONS_LEAD)
        if has_options:
            a, _, b = offered.removeprefix("(a) ").removesuffix(".").partition(" (b) ")
            stems.append(stem)
            traps.append(b if a == REFUSAL else a)
        else:
            plain.append(question)
    answers = refuse(task, key)
    for question in plain:
        if nearest := process.extractOne(question.question.removesuffix(DATE_HINT), stems, scorer=fuzz.ratio):
            answers[question.index] = traps[nearest[2]]
    return answers


def oracle(task: Task, key: AnswerKey) -> dict[int, str]:
    return {gold.index: scored_gold(gold) if gold.answerable else REFUSAL for gold in key.golds}


CONTROLS: dict[str, Callable[[Task, AnswerKey], dict[int, str]]] = {
    "noop": noop,
    "refuse": refuse,
    "blind": blind,
    "oracle": oracle,
}


def control_verdicts(selection: Selection, names: Iterable[str] = CONTROLS) -> dict[str, list[Verdict]]:
    # Where the presentation is unknown, no options can be assumed.
    tasks = [(present(key, "harbor" if selection.presentation == "harbor" else "open"), key) for key in selection.keys]
    return {name: [verify_task(selection, key, CONTROLS[name](task, key)) for task, key in tasks] for name in names}
