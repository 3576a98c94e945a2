"""English text as search terms: lower case, no function words, endings removed."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

PREFIX_LENGTH = 4

_WORD = re.compile(r"[^\W_]+")
_ONLY_WORDS = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))
_SHORTEST_STEM, _LONGEST_ENDING = 3, 6
_ENDINGS = re.compile(r"(?:ations?|ments?|ions?|ness|ingly|ings?|edly|ed|ers?|ful|ly|ies|ied|es|(?<![su])s)$")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])(?<!\b[DM]r\.)(?<!\b[A-Z]\.)\s+|\n+")


@cache
def word_list(name: str) -> frozenset[str]:
    """One of the lists in wordlists/."""
    return frozenset(_read_list(name).split())


def words(text: str) -> list[str]:
    if text.isascii():  # the same words, several times sooner
        return text.lower().encode().translate(_ONLY_WORDS).decode().split()
    return _WORD.findall(text.lower())


def terms(text: str) -> list[str]:
    return list(filter(None, map(term_of, words(text))))


def prefixes(stems: Iterable[str]) -> list[str]:
    """Coarser than stems: they also join `photograph` and `photo`, and get past many typing slips."""
    return [stem[:PREFIX_LENGTH] for stem in stems]


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_BREAK.split(text.strip()) if sentence]


def names_in(text: str, speakers: Iterable[str]) -> dict[str, str]:
    """Each word that names a speaker, and whom: any part of the name does, or a short form such as Vic."""
    spellings = _spellings(tuple(speakers))
    return {word: spellings[word] for word in _WORD.findall(text) if word in spellings}


def subject_of(text: str, speakers: Iterable[str]) -> str | None:
    """The speaker whom a text names, if it names just one."""
    named = set(names_in(text, speakers).values())
    return named.pop() if len(named) == 1 else None


@cache
def term_of(word: str) -> str:
    """The stem of a lower-case word; empty for a function word."""
    if word in word_list("function"):
        return ""
    stem = _plain_forms().get(word, word)
    if ending := _ENDINGS.search(stem, max(_SHORTEST_STEM, len(stem) - _LONGEST_ENDING)):
        stem = stem[: ending.start()]
    if len(stem) > _SHORTEST_STEM and stem[-1] in "eyi":
        stem = stem[:-1]
    ends_doubled = len(stem) > _SHORTEST_STEM and stem[-1] == stem[-2] and stem.isalpha()
    return stem[:-1] if ends_doubled else stem


@cache
def _spellings(speakers: tuple[str, ...]) -> dict[str, str]:
    parts = [(part, speaker) for speaker in speakers for part in _WORD.findall(speaker)]
    short = {part[:end].title(): speaker for part, speaker in parts for end in range(3, len(part))}
    return short | {spelling: speaker for part, speaker in parts for spelling in (part, part.title())}


@cache
def _plain_forms() -> dict[str, str]:
    """Each line of the list is a word, then its irregular and informal forms."""
    rows = (line.split() for line in _read_list("forms").splitlines())
    return {form: plain for plain, *forms in rows for form in forms}


def _read_list(name: str) -> str:
    return (Path(__file__).parent / "wordlists" / f"{name}.txt").read_text(encoding="utf-8")
