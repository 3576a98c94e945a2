"""Recalled text, cut into statements that are weighed against a question."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import lru_cache

from kit.questions import Asked
from kit.task import Turn
from kit.words import prefixes, sentences, term_of, terms, word_list, words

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

    @property
    def asks(self) -> bool:
        return self.text.endswith("?")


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
    prompts = {_next_id(piece.id): piece for piece in evidence if piece.id}
    known = asked.terms | asked.names
    if len(evidence) > MOST_READ:
        evidence = sorted(evidence, key=lambda piece: -_coverage(rarity, _all_prefixes(piece)))[:MOST_READ]
    for rank, piece in enumerate(evidence):
        prompt = _sentences(prompts[piece.id]) if piece.id in prompts else ()
        prompt_coverage = _coverage(rarity, {prefix for each in prompt if each.asks for prefix in each.prefixes})
        place = 0
        for sentence in _sentences(piece):
            news = len(sentence.content - known)
            yield Statement(sentence, piece, rank, _coverage(rarity, sentence.prefixes), prompt_coverage, news, place)
            place += news > 1


def _rarity(wanted: Set[str], evidence: Sequence[Evidence]) -> dict[str, float]:
    """Weights that add up to 1."""
    found = [_all_prefixes(piece) for piece in evidence]
    weights = {
        prefix: math.log(1 + (len(found) + 1) / (0.5 + sum(prefix in each for each in found)))
        for prefix in sorted(wanted)
    }
    total = sum(weights.values())
    return {prefix: weight / total for prefix, weight in weights.items()}


def _coverage(rarity: Mapping[str, float], found: Set[str]) -> float:
    return sum([weight for prefix, weight in rarity.items() if prefix in found])


def _next_id(turn_id: str) -> str:
    session, _, number = turn_id.rpartition(":")
    return f"{session}:{int(number) + 1}" if number.isdecimal() else ""


@lru_cache(maxsize=20_000)
def _all_prefixes(piece: Evidence) -> frozenset[str]:
    return frozenset(prefixes(terms(f"{piece.text} {piece.caption or ''}")))


@lru_cache(maxsize=20_000)
def _sentences(piece: Evidence) -> tuple[Sentence, ...]:
    caption = [_CAPTION_LEAD.sub("", piece.caption)] if piece.caption else []
    return tuple(map(_sentence, sentences(piece.text) + caption))


def _sentence(text: str) -> Sentence:
    said = set(words(text))
    return Sentence(
        text,
        prefixes=frozenset(prefixes(terms(text))),
        content=frozenset(map(term_of, said - word_list("chatter"))) - {""},
        of_self=not said.isdisjoint(("i", "my", "we", "our")),
        of_listener=not said.isdisjoint(("you", "your")),
    )
