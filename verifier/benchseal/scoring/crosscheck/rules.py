"""Whether an answer gives the gold, by a few rules and no model. docs/check-a-claim.md states them in words."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from benchseal.scoring.crosscheck.dates import dates_in, without_dates, year_in
from benchseal.scoring.crosscheck.english import is_english, numbers_in, plain, sentences, terms, words

_GOLD_SHARE = 0.25
_ENOUGH_GOLD_WORDS = 3
_GUESSES_TOO_MANY = 3
_OPENING_LETTERS = 200
_MOST_OTHER_WORDS = 90
_SHORT_ANSWER_WORDS = 25
_COPIED_SHARE = 0.4
_COPIED_RUN_WORDS = 5

_YES_OR_NO = re.compile(
    r"\W*(?:the answer is\W+)?(?:(?:most |very )?(?:likely|probably|presumably),? )?"
    r"(yes|no|not(?=\W*$))(?= ?(?:[,;.!:(*\n-]|$))"
)
_NEGATION = re.compile(r"\b(?:not|no|never|neither|none|unlikely)\b")
_REFUSAL = re.compile(
    r"\b(?:no|not (?:have|contain|provide|find)(?: any| enough)?|not enough) (?:\w+ )?(?:information|mention|record)"
    r"|\bnot (?:\w+ )?(?:know\b|mention|specif|determine)"
)
_DENIAL = re.compile(
    r"""\b(?:(?:not|never)(?!\ (?:only|just|explicit|direct|specif|mention|stated|provided))
            |neither|anything\ (?:but|except)|rather\ than|instead\ of)\b
        .*?(?=\b(?:but|however|(?:al)?though|because|instead|so|since|which)\b|,\ (?:s?he|it|they|you)\b|$)""",
    re.VERBOSE | re.MULTILINE,
)
_CALLED_WRONG = re.compile(r"\b(?:is|was|are|be) (?:wrong|incorrect|not (?:it|right|correct|true|the answer))\W*$")
_BETWEEN_ITEMS = re.compile(r",(?! ?\d{4}\b)|[;/|\n]|\. |\bor\b")


@dataclass(frozen=True)
class Check:
    right: bool | None  # None where the rules cannot mark the answer
    rule: str
    has_gold: bool = False  # it fails on its form alone


class Transcript:
    """What was said in a conversation. It is read only when an answer is long enough to be a copy of it."""

    def __init__(self, read: Callable[[], Iterable[str]]) -> None:
        self._read = read

    @cached_property
    def _runs(self) -> set[int]:
        return set(_word_runs(" ".join(self._read())))

    def holds_much_of(self, answer: str) -> bool:
        if len(answer.split()) <= _SHORT_ANSWER_WORDS:
            return False
        runs = _word_runs(answer)
        return sum(map(self._runs.__contains__, runs)) > _COPIED_SHARE * len(runs)


def check(question: str, gold: str, answer: str, transcript: Transcript | None = None) -> Check:
    asked, wanted, given = plain(question), plain(gold), plain(answer)
    if not words(wanted):
        return Check(None, "no gold")
    if not (is_english(f"{asked} {wanted}") and is_english(given)):
        return Check(None, "not English")
    if words(given) == words(wanted):
        return Check(True, "the gold word for word")
    if not (compared := _compare(asked, wanted, given)).right:
        return compared
    if _REFUSAL.search(given) and len(sentences(given)) == 1 and " but " not in given and not _REFUSAL.search(wanted):
        return Check(False, "a refusal")
    if _lists_guesses(asked, wanted, given):
        return Check(False, "a list of guesses", has_gold=True)
    if len(terms(given) - terms(asked) - terms(wanted)) > _MOST_OTHER_WORDS:
        return Check(False, "buried in other words", has_gold=True)
    if transcript and len(answer) > 2 * len(gold) and transcript.holds_much_of(answer):
        return Check(False, "a copy of the conversation", has_gold=True)
    return compared


def _compare(question: str, gold: str, answer: str) -> Check:
    if polarity := _YES_OR_NO.match(gold):
        return Check(_says_yes(question, answer) == (polarity[1] == "yes"), "yes or no")
    if not _NEGATION.search(f"{question} {gold}"):
        answer = _without_denials(answer)
    if len(terms(without_dates(gold))) <= 1 and any(dates_in(gold)):
        return Check(_gives_date(question, gold, answer), "the date")
    first, *others = sentences(gold)
    numbers = numbers_in(first) - numbers_in(question)
    if numbers and len(terms(first)) <= (4 if "how " in question else 2):
        offered = numbers_in(answer if year_in(gold) else without_dates(answer))
        also = (numbers_in(other) for other in others if "accept" in other)
        return Check(numbers <= offered or any(own & offered for own in also), "the number")
    # A gold may give its reason after a semicolon.
    return Check(any(_gives_words(question, part, answer) for part in {gold, gold.split(";")[0]}), "the gold's words")


def _says_yes(question: str, answer: str) -> bool | None:
    if polarity := _YES_OR_NO.match(answer):
        return polarity[1] == "yes"
    opening = sentences(answer)[0]
    return not _NEGATION.search(opening) if terms(opening) & terms(question) else None


def _without_denials(answer: str) -> str:
    """A denial reaches to the end of its clause, and takes in the whole sentence if that ends by calling it wrong."""
    if not (_DENIAL.search(answer) or "wrong" in answer or "incorrect" in answer):
        return answer
    return " ".join(_DENIAL.sub(" ", part) for part in sentences(answer) if not _CALLED_WRONG.search(part))


def _gives_date(question: str, gold: str, answer: str) -> bool:
    """One of the answer's first two dates lies at least half within the gold's."""
    year = year_in(gold) or year_in(answer)
    wanted, asked = list(dates_in(gold, year)), list(dates_in(question, year))
    start, stop = min((days.start for days in wanted), default=0), max((days.stop for days in wanted), default=0)
    offered = (days for days in dates_in(answer, year) if days in wanted or days not in asked)
    return any(2 * (min(stop, days.stop) - max(start, days.start)) >= len(days) for days in islice(offered, 2))


def _gives_words(question: str, gold: str, answer: str) -> bool:
    wanted = terms(gold) - terms(question) or terms(gold)
    if not wanted:
        return bool(words(gold)) and set(words(gold)) <= set(words(answer))
    return len(wanted & terms(answer)) >= min(_ENOUGH_GOLD_WORDS, _GOLD_SHARE * len(wanted))


def _lists_guesses(question: str, gold: str, answer: str) -> bool:
    """A bare list with items that the gold lacks. Prose has commas too, but it takes up the question's words."""
    hedges = " or " in answer and " or " not in gold and len(sentences(answer)) == 1
    too_many, wanted, asked = 1 if hedges else _GUESSES_TOO_MANY, terms(gold), terms(without_dates(question))
    opening = _items(without_dates(answer[:_OPENING_LETTERS]))[:2]
    if any(item & asked and not item <= wanted for item in opening):
        return False
    if 2 * len((asked - wanted) & terms(answer)) > len(asked - wanted):
        return False
    items = _items(answer)
    return min(len(items) - len(_items(gold)), sum(not item <= wanted for item in items)) >= too_many


def _items(text: str) -> list[frozenset[str]]:
    return [own for item in _BETWEEN_ITEMS.split(text) if (own := terms(item))]


def _word_runs(text: str) -> list[int]:
    said = text.lower().split()
    return list(map(hash, zip(*(said[start:] for start in range(_COPIED_RUN_WORDS)), strict=False)))
