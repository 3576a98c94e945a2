"""Recalled text, cut into statements that are weighed against a question."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import lru_cache

from kit.questions import Asked
from kit.task import Turn
from kit.words import prefixes, sentences, term_of, word_list, words

MOST_READ = 20  # of more pieces of evidence than this, only those that match best are read closely

_RENDERED_TURN = re.compile(r"\[(?P<date>[^\]\n]*\d{4}[^\]\n]*)\] (?P<speaker>[^:\n]{1,40}): (?P<text>.*)")
_CAPTION_LEAD = re.compile(r"^an? \w+ of ")


@dataclass(frozen=True)
class Evidence:
    """A turn, or any recalled text. Without a speaker or a date the reader does what it can."""

    text: str
    speaker: str | None = None
    date: str | None = None
    caption: str | None = None
    id: str | None = None  # a turn's id, by which the reader finds the reply to it

    @classmethod
    def from_turn(cls, turn: Turn, date: str) -> "Evidence":
        return cls(turn.text, turn.speaker, date, turn.caption, turn.id)

    def attributed(self) -> "Evidence":
        """Plain text in the form of `render_turn` has a speaker and a date after all."""
        match = None if self.speaker else _RENDERED_TURN.fullmatch(self.text)
        return replace(self, text=match["text"], speaker=match["speaker"], date=match["date"]) if match else self


@dataclass(frozen=True)
class Sentence:
    text: str
    prefixes: frozenset[str]
    content: frozenset[str]  # its terms, without small talk
    of_self: bool
    of_listener: bool
    asks: bool


@dataclass(slots=True)
class Statement:
    """A sentence of the evidence. A coverage is the share of the question's words, the rarer counting more."""

    sentence: Sentence
    source: Evidence
    rank: int
    coverage: float
    prompt_coverage: float  # of the question that its turn replies to
    news: int  # its terms that the question lacks
    place: int  # sentences with news before it in its turn


def statements(evidence: Sequence[Evidence], asked: Asked) -> Iterator[Statement]:
    rarity = _rarity(set(prefixes(asked.terms)), evidence)
    prompts = {_next_id(piece.id): piece.text for piece in evidence if piece.id}
    known = asked.terms | asked.names
    if len(evidence) > MOST_READ:
        evidence = sorted(evidence, key=lambda piece: -_coverage(rarity, _all_prefixes(piece.text, piece.caption)))[
            :MOST_READ
        ]
    for rank, piece in enumerate(evidence):
        prompt_coverage = _coverage(rarity, _asked_prefixes(prompts[piece.id])) if piece.id in prompts else 0
        place = 0
        for sentence in _sentences(piece.text, piece.caption):
            news = len(sentence.content - known)
            yield Statement(sentence, piece, rank, _coverage(rarity, sentence.prefixes), prompt_coverage, news, place)
            place += news > 1


def _rarity(wanted: Set[str], evidence: Sequence[Evidence]) -> dict[str, float]:
    """Weights that add up to 1."""
    found = [_all_prefixes(piece.text, piece.caption) for piece in evidence]
    weights = {
        prefix: math.log(1 + (len(found) + 1) / (0.5 + sum(prefix in each for each in found))) for prefix in wanted
    }
    total = math.fsum(weights.values())  # the same in any order of a set
    return {prefix: weight / total for prefix, weight in weights.items()}


def _coverage(rarity: Mapping[str, float], found: Set[str]) -> float:
    return math.fsum(map(rarity.__getitem__, found & rarity.keys()))


def _next_id(turn_id: str) -> str:
    session, _, number = turn_id.rpartition(":")
    return f"{session}:{int(number) + 1}" if number.isdecimal() else ""


@lru_cache(maxsize=20_000)
def _all_prefixes(text: str, caption: str | None) -> frozenset[str]:
    return frozenset().union(*(sentence.prefixes for sentence in _sentences(text, caption)))


def _asked_prefixes(text: str) -> frozenset[str]:
    return frozenset().union(*(sentence.prefixes for sentence in _sentences(text, None) if sentence.asks))


@lru_cache(maxsize=20_000)
def _sentences(text: str, caption: str | None) -> tuple[Sentence, ...]:
    shown = [_CAPTION_LEAD.sub("", caption)] if caption else []
    return tuple(map(_sentence, sentences(text) + shown))


def _sentence(text: str) -> Sentence:
    said = set(words(text))
    content = frozenset(filter(None, map(term_of, said - word_list("chatter"))))
    return Sentence(
        text,
        prefixes=frozenset(prefixes(filter(None, map(term_of, said)))),
        content=content,
        of_self=not said.isdisjoint(("i", "my", "we", "our")),
        of_listener=not said.isdisjoint(("you", "your")),
        asks=text.endswith("?"),
    )
