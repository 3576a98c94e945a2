"""Cut a short answer out of a sentence. The weights were fitted to benchmark data: see docs/measurements.md."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import lru_cache

from kit import dates
from kit.questions import Asked, Kind
from kit.words import term_of, word_list, words

_TOKEN = re.compile(r"(?P<word>[^\W_]+(?:[/+&-][^\W_]+)*)(?:['\u2019`]\w+)?|[^\w\s]")
_SUBJECTS = frozenset(("i", "we", "it", "they", "he", "she", "you"))
_CONJUNCTIONS = frozenset(("but", "so", "because", "since", "which", "when", "while", "if"))
_BREAKS = _SUBJECTS | _CONJUNCTIONS | frozenset('-\u2013\u2014;:!?.()"')


@dataclass(frozen=True)
class Span:
    text: str
    score: float


@dataclass(frozen=True)
class _Token:
    word: str  # lower case, without an ending such as 's
    terms: frozenset[str]  # empty for a word that carries no content
    start: int
    end: int
    proper: bool


def best_span(sentence: str, asked: Asked) -> Span | None:
    """The likeliest answer among the stretches of a sentence that the question does not already contain."""
    tokens = _tokens(sentence)
    spans = (
        Span(sentence[tokens[first].start : tokens[last].end], _score(tokens, first, last, asked))
        for first, last in _stretches(tokens, asked.terms | asked.names)
    )
    return max(spans, key=lambda span: span.score, default=None)


def _score(tokens: Sequence[_Token], first: int, last: int, asked: Asked) -> float:
    before, inside, after = tokens[:first], tokens[first : last + 1], tokens[last + 1 :]
    proper = [token.proper for token in inside if token.terms]
    like_a_verb = inside[0].word.endswith("ed") or any(token.word in _SUBJECTS for token in before[-2:])
    return (
        3.2 * _starts_with_asked([token for token in reversed(before) if token.terms], asked)
        + 0.8 * _starts_with_asked([token for token in after if token.terms], asked)
        + 2.5 * _starts_with_asked(after, asked)
        + (7.9 if asked.kind is Kind.NAME else 2.8) * any(proper)
        + 3.4 * all(proper)
        + 1.6 * any(token.word in (",", "and") for token in inside)
        - 3.3 * (len(proper) == 1)
        - 1.7 * like_a_verb
    )


def _starts_with_asked(tokens: Sequence[_Token], asked: Asked) -> bool:
    return bool(tokens and tokens[0].terms & asked.terms)


def _stretches(tokens: Sequence[_Token], known: Set[str]) -> list[tuple[int, int]]:
    """First and last positions of each run of new content, of it without its first part, and of each part."""
    runs: list[list[int]] = [[]]
    for position, token in enumerate(tokens):
        if token.word in _BREAKS or (token.terms and token.terms <= known):
            runs.append([])
        elif token.terms:
            runs[-1].append(position)
    found = []
    for run in filter(None, runs):
        starts = [position for position in run if position - 1 not in run]
        ends = [position for position in run if position + 1 not in run]
        found += [*((start, run[-1]) for start in starts[:2]), *zip(starts, ends, strict=True)]
    return list(dict.fromkeys(found))


@lru_cache(maxsize=20_000)
def _tokens(sentence: str) -> tuple[_Token, ...]:
    tokens = []
    for position, match in enumerate(_TOKEN.finditer(dates.blank_out_times(sentence))):
        word = (match["word"] or match[0]).lower()
        terms = frozenset(term_of(part) for part in words(word) if part not in word_list("chatter")) - {""}
        tokens.append(_Token(word, terms, *match.span(), proper=bool(position and terms and match[0][0].isupper())))
    return tuple(tokens)
