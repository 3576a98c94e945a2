"""Answers whose truth is known, which show what a judge's verdict is worth. All are made from the data by rule."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from benchseal.benchmarks.benchmark import Benchmark, Case
from benchseal.benchmarks.f1 import f1
from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.datasets.sampling import in_hash_order
from benchseal.datasets.selection import Selection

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


def control_cases(selection: Selection) -> dict[str, list[Case]]:
    """By kind. Every kind but RIGHT is wrong. The same selection always gives the same cases."""
    benchmark = selection.benchmark
    drawn = in_hash_order(
        ((selection.dataset.key(key.task_id), gold) for key in selection.keys for gold in key.golds if gold.answerable),
        lambda pair: f"{pair[0].task_id}/{pair[1].index}",
    )

    def made_by(rule: Callable[[AnswerKey, Gold], str | None]) -> list[Case]:
        made = (Case(gold.question, gold.answer, answer) for key, gold in drawn if (answer := rule(key, gold)))
        return list(islice(made, _MOST_OF_A_KIND))

    return {
        RIGHT: made_by(lambda key, gold: gold.answer),
        "another question's answer": made_by(lambda key, gold: next(_unrelated_answers(benchmark, key, gold), None)),
        "shifted date": made_by(
            lambda key, gold: _shifted_date(gold) if gold.category in benchmark.date_categories else None
        ),
        "list of guesses": made_by(partial(_guesses, benchmark)),
    }


def _unrelated_answers(benchmark: Benchmark, key: AnswerKey, gold: Gold) -> Iterator[str]:
    """Answers of the same category and conversation that share no word with the gold, and so are hardly ever right.

    Those to questions that open with the same word come first, so that a "when" gets a date.
    """
    others = [
        other for other in key.golds[gold.index + 1 :] + key.golds[: gold.index] if other.category == gold.category
    ]
    others.sort(key=lambda other: other.question.split()[:1] != gold.question.split()[:1])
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


def _guesses(benchmark: Benchmark, key: AnswerKey, gold: Gold) -> str | None:
    """The gold is among them, but a reader could not tell which it is."""
    guesses = list(islice(_unrelated_answers(benchmark, key, gold), _WRONG_GUESSES))
    if len(guesses) < _WRONG_GUESSES:
        return None
    guesses.insert(gold.index % (_WRONG_GUESSES + 1), benchmark.right_answer(gold))
    return f"It could be {'; or '.join(guesses)}."
