"""Answers whose truth is known, which show what a judge and its score are worth. All are made by rule."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, product

from benchseal.benchmarks.benchmark import Benchmark
from benchseal.benchmarks.f1 import f1
from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.datasets.sampling import in_hash_order
from benchseal.datasets.selection import Selection
from benchseal.judging.judge import Answer
from benchseal.scoring.controls import control_answers, control_names

RIGHT = "gold answer"
_MOST_OF_A_KIND = 200
_WRONG_GUESSES = 3
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_MONTH = re.compile(rf"\b({'|'.join(_MONTHS)})\b")
_YEAR = re.compile(r"\b(19|20)\d\d\b")
_OPEN_ENDED = re.compile(r"^(before|after|since|by|until)\b", re.IGNORECASE)


def answers_of_controls(selection: Selection) -> dict[str, list[Answer]]:
    """By control, to the questions that a judge's accuracy counts."""
    answers: dict[str, list[Answer]] = {name: [] for name in control_names(selection.benchmark)}
    for name, key in product(answers, selection.keys):
        given, whole = control_answers(selection, key, name), selection.dataset.key(key.task_id)
        counted = (gold for gold in key.golds if selection.benchmark.accuracy_counts(gold.answerable))
        answers[name] += (Answer.of(selection, whole, gold, given.get(gold.index, "")) for gold in counted)
    return answers


def known_answers(selection: Selection) -> dict[str, list[Answer]]:
    """By kind. Every kind but RIGHT is wrong. The same selection always gives the same answers."""
    benchmark = selection.benchmark
    # A judged benchmark has few questions to a task, and some that an answer from elsewhere can rightly pass.
    is_judged = benchmark.is_judged
    categories = benchmark.fact_categories if is_judged else benchmark.categories
    facts = [g for key in selection.dataset.keys for g in key.golds if g.answerable and g.category in categories]
    drawn = in_hash_order(
        (
            (selection.dataset.key(key.task_id), gold)
            for key in selection.keys
            for gold in key.golds
            if gold.answerable and gold.category in categories
        ),
        lambda pair: f"{pair[0].task_id}/{pair[1].index}",
    )

    def unrelated(key: AnswerKey, gold: Gold) -> Iterator[str]:
        near = facts if is_judged else [other for other in key.golds if other.category == gold.category]
        return _unrelated_answers(benchmark, near, gold)

    def made_by(rule: Callable[[AnswerKey, Gold], str | None]) -> list[Answer]:
        made = (Answer.of(selection, key, gold, text) for key, gold in drawn if (text := rule(key, gold)))
        return list(islice(made, _MOST_OF_A_KIND))

    return {
        RIGHT: made_by(lambda key, gold: gold.answer),
        "another question's answer": made_by(lambda key, gold: next(unrelated(key, gold), None)),
        "shifted date": made_by(
            lambda key, gold: _shifted_date(gold) if gold.category in benchmark.date_categories else None
        ),
        "list of guesses": made_by(lambda key, gold: _guesses(benchmark, gold, unrelated(key, gold))),
    }


def _unrelated_answers(benchmark: Benchmark, golds: Sequence[Gold], gold: Gold) -> Iterator[str]:
    """Answers that share no word with the gold, and so are hardly ever right.

    First come those of its category, to questions that open with the same word, so that a "when" gets a date.
    """
    position, opening = golds.index(gold), gold.question.split()[:1]
    others = [*golds[position + 1 :], *golds[:position]]
    others.sort(key=lambda other: (other.category != gold.category, other.question.split(maxsplit=1)[:1] != opening))
    answers = dict.fromkeys(map(benchmark.right_answer, others))
    return (answer for answer in answers if answer and not f1(answer, gold.answer))


def _shifted_date(gold: Gold) -> str | None:
    """Five months away or, where no month is named, three years. "Before May" would still be before October."""
    if _OPEN_ENDED.match(gold.answer):
        return None
    shifted = _MONTH.sub(lambda month: _MONTHS[(_MONTHS.index(month[0]) + 5) % 12], gold.answer)
    if shifted == gold.answer:
        shifted = _YEAR.sub(lambda year: str(int(year[0]) - 3), gold.answer)
    return None if shifted == gold.answer else shifted


def _guesses(benchmark: Benchmark, gold: Gold, unrelated: Iterator[str]) -> str | None:
    """The gold is among them, but a reader could not tell which it is."""
    guesses = list(islice(unrelated, _WRONG_GUESSES))
    if len(guesses) < _WRONG_GUESSES:
        return None
    guesses.insert(gold.index % (_WRONG_GUESSES + 1), benchmark.right_answer(gold))
    return f"It could be {'; or '.join(guesses)}."
