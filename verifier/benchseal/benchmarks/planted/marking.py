"""Mark an answer by the invented values that it names, and by the English words around each of them."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from benchseal.benchmarks.benchmark import Mark
from benchseal.benchmarks.keys import Gold
from benchseal.benchmarks.planted.declining import declines

_RULED_OUT, _PAST, _PLAIN, _CURRENT = -100, 0, 100, 200

_GROUPED_NUMBER = re.compile(r"(?<![\d.])(\d{3})[,\s.-](\d{3})(?!\d)")
_TOKEN = re.compile(r"[a-z0-9]+")
_SENTENCE_END = re.compile(r"[.!?;\n]")
# What follows a value in its own clause, with a remark in brackets.
_TAIL = re.compile(r"(?:(?!\b(?:but|and|then|while)\b)[^,.!?;\n()—])*(?P<remark>\([^()]*\))?")
_NEGATION = re.compile(
    r"(?:\b(?:not|no longer|never|neither|nor|rather than|instead of)|n't)"
    r"(?: (?!but\b|sure\b|only\b)[a-z]+){0,4}[ \"']*$"
)
_BEFORE = re.compile(
    r"\b(?P<current>now|nowadays|current(?:ly)?|latest|most recent(?:ly)?|newest|these days|at present|today)\b"
    r"|\b(?P<past>previous(?:ly)?|former(?:ly)?|original(?:ly)?|initial(?:ly)?|earlier|before|prior|first|old(?:er)?"
    r"|used to|had|(?:was|were|from|replac(?:ed|es|ing)|succeed\w+)(?= (?:called |named |in )?[\"']?$))\b"
    r"|(?P<next>->|→|\b(?:then|later|afterwards|subsequently|since|new|(?:switch|chang|mov|renam|updat|reissu)\w+"
    r"|replac\w+ (?:\w+ )?(?:by|with)|replacement|became|to(?= [\"']?$))\b)"
)
_AFTER = re.compile(
    r"\b(?P<current>now|nowadays|current(?:ly)?|latest|most recent|newest|new|these days|instead|from today|since)\b"
    r"|\b(?P<past>no longer|previous(?:ly)?|former(?:ly)?|original(?:ly)?|initial(?:ly)?|at first|earlier|before|until"
    r"|old(?:er)?|outdated|retired|was replaced|used to)\b"
)
_CONNECTIVE = re.compile(r"(?:\W|\b(?:and|or|nor)\b)*")
_GUESS = re.compile(r"\b(?:maybe|perhaps|possibly|probably|presumably|likely|guess|(?:might|could|may) be)\b")
_FEWEST_WORDS_OF_A_REMARK = 3


class _Mention(NamedTuple):
    value: str
    standing: int  # the highest is what the answer takes to be true now
    is_remark: bool  # it stands in a sentence that says something about it, and is no guess


def mark_answer(gold: Gold, answer: str) -> Mark:
    text = _GROUPED_NUMBER.sub(r"\1\2", answer.casefold().replace("\u2019", "'").replace("*", ""))
    value, outdated = gold.answer.casefold(), {old.casefold() for old in gold.outdated}
    rivals = {rival.casefold() for rival in gold.rivals}
    named = [one for one in _mentions(text, {value, *outdated, *rivals}) if one.standing > _RULED_OUT / 2]
    declined = declines(text)
    if not gold.answerable:
        if not declined:
            return Mark(0.0, False, "0 for not declining")
        is_guess = any(not one.is_remark for one in named)
        return Mark(0.0, True, "0 for offering a value as well") if is_guess else Mark(1.0, True, "1 for declining")
    if declined:
        return Mark(0.0, True, "0 for declining an answerable question")
    versions = [one for one in named if one.value not in rivals]
    highest = max((one.standing for one in versions), default=None)
    offered = {one.value for one in named if one.value in rivals or one.standing == highest}
    if offered == {value}:
        return Mark(1.0, False, "1 for the value and no rival")
    if value in offered:
        return Mark(0.0, False, "0 for offering a rival as well")
    if offered and offered <= outdated:
        return Mark(0.0, False, "0 for an outdated value", stale=True)
    return Mark(0.0, False, "0 for not giving the value")


def _mentions(text: str, values: Container[str]) -> Iterator[_Mention]:
    found = [token for token in _TOKEN.finditer(text) if token[0] in values]
    start, previous = 0, None
    for token, following in zip(found, [*(token.start() for token in found[1:]), len(text)], strict=False):
        before, after = text[start : token.start()], _tail(text[token.end() : following], following == len(text))
        previous = _standing(before, after, previous)
        around = f"{_SENTENCE_END.split(before)[-1]} {after}"
        words = len(_TOKEN.findall(_SENTENCE_END.split(before)[-1].rpartition(",")[2] + after))
        is_remark = max(words, _apposition(before)) >= _FEWEST_WORDS_OF_A_REMARK - 1 and not _GUESS.search(around)
        yield _Mention(token[0], previous, is_remark)
        start = token.end() + len(after)


def _apposition(before: str) -> int:
    """The words of "your landlord," where that stands before a value."""
    found = re.search(r"(?:\b(?:your|my|a|an|the|her|his|their)|'s)(?: [a-z]+){1,3}, $", before)
    return len(found[0].split()) if found else 0


def _tail(rest: str, is_last: bool) -> str:
    """Words that run up to the next value are about that one."""
    tail = _TAIL.match(rest)
    return tail[0] if tail and (is_last or tail.end() < len(rest)) else ""


def _standing(before: str, after: str, previous: int | None) -> int:
    sentence = _SENTENCE_END.split(before)[-1]
    if _NEGATION.search(sentence):
        return _RULED_OUT
    cues = [*_BEFORE.finditer(sentence)][-1:] + [*_AFTER.finditer(after)][:1]
    kinds = {cue.lastgroup for cue in cues}
    if "current" in kinds:
        return _CURRENT
    if "next" in kinds:
        return _PLAIN if previous is None else max(previous, _PAST) + 1
    if "past" in kinds:
        return _PAST
    # In "previously A or B", B stands as A does.
    is_listed = previous is not None and _CONNECTIVE.fullmatch(before) and re.search(r"\b(?:and|or|nor)\b|/", before)
    return previous if previous is not None and is_listed else _PLAIN
