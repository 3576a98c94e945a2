"""Lexical search over the turns of a conversation: a weighted sum of BM25 scores and a few other signals."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from kit import dates
from kit.bm25 import Bm25
from kit.task import Session, Turn
from kit.words import prefixes, sentences, subject_of, terms

Signal = Mapping[int, float]
"""A value for each turn, by its position in the conversation. A turn that is left out has 0."""

# Fitted to benchmark data: docs/retrieval.md says how, and what they get on conversations left out of the fit.
WEIGHTS: Mapping[str, float] = {
    "words": 1.6,  # the turn has the query's words, or words that start like them
    "phrases": 0.8,  # it has pairs of them in the same order
    "window": 3.2,  # it, the two turns before it and the one after it have them
    "session": 2.1,  # its session has them
    "prompted": 1.6,  # it replies to a question that has them
    "speaker": 2.6,  # it is by the one speaker whom the query names
    "date": 5.0,  # it was said on or soon after a date that the query names
    "time": 2.1,  # the query asks when, and the turn says something like "last week"
    "news": 0.4,  # it has words that nobody has used before
    "names": 0.7,  # it names a place, a title or a third person
    "opening": 0.7,  # it comes early in its session
    "asks": -0.7,  # it ends with a question
}

_PROPER_NOUN = re.compile(r'(?<=[a-z] )"?([A-Z][a-z]{3,})')
_DAYS_TO_FADE_AFTER, _DAYS_TO_FADE_BEFORE = 7, 3


@dataclass(frozen=True)
class Match:
    turn: Turn
    session: Session
    score: float


class Index:
    """Add sessions in order, then search from any number of threads. It can be pickled."""

    def __init__(self, sessions: Iterable[Session] = ()) -> None:
        self.turns: list[tuple[Turn, Session]] = []
        self._spans: list[tuple[Session, range]] = []
        self._by_speaker: dict[str, dict[int, float]] = {}
        self._vocabulary: set[str] = set()
        self._words, self._phrases, self._prompts = Bm25(), Bm25(), Bm25()
        self._windows, self._sessions = Bm25(saturation=0.6), Bm25(saturation=1.2, length_penalty=0.6)
        self._names: set[str] = set()
        self._timed: dict[int, float] = {}
        self._priors: list[float] = []
        self.traits: dict[str, dict[int, float]] = {}  # the signals that are the same for every query
        for session in sessions:
            self.add(session)

    def add(self, session: Session) -> None:
        start = len(self.turns)
        self._spans.append((session, range(start, start + len(session.turns))))
        for position, turn in enumerate(session.turns, start):
            self._by_speaker.setdefault(turn.speaker, {})[position] = 1
        self._names = set(terms(" ".join(self._by_speaker)))
        said = [self._content(f"{turn.text} {turn.caption or ''}") for turn in session.turns]
        self._sessions.add([term for part in said for term in part])
        for place, turn in enumerate(session.turns):
            before = _questions_in(session.turns[place - 1].text) if place else ""
            self._words.add(prefixes(said[place]))
            self._phrases.add(_pairs(said[place]))
            self._windows.add([term for part in said[max(0, place - 2) : place + 2] for term in part])
            self._prompts.add(self._content(before))
            self._note_traits(turn, place, said[place])
            self.turns.append((turn, session))

    def search(self, query: str, k: int) -> list[Match]:
        """The best k turns, best first."""
        scores = self.scores(query)
        positions = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)[:k]
        return [Match(*self.turns[position], scores[position]) for position in positions]

    def scores(self, query: str) -> list[float]:
        """A score for every turn, in the conversation's order."""
        scores = self._priors.copy()
        for name, signal in self.signals(query).items():
            weight = WEIGHTS[name]
            for position, value in signal.items():
                scores[position] += weight * value
        return scores

    def signals(self, query: str) -> dict[str, Signal]:
        asked = self._content(dates.without_periods(query))
        subject = subject_of(query, self._by_speaker)
        return {
            "words": self._words.shares(prefixes(asked)),
            "phrases": self._phrases.shares(_pairs(asked)),
            "window": self._windows.shares(asked),
            "session": self._for_their_turns(self._sessions.shares(asked)),
            "prompted": self._prompts.shares(asked),
            "speaker": self._by_speaker[subject] if subject else {},
            "date": self._for_their_turns(self._sessions_near(dates.periods(query))),
            "time": self._timed if dates.asks_when(query) else {},
        }

    def _content(self, text: str) -> list[str]:
        """Speakers greet each other by name, so a name in a turn says nothing about its subject."""
        return [term for term in terms(text) if term not in self._names]

    def _note_traits(self, turn: Turn, place: int, said: Sequence[str]) -> None:
        traits = {
            "news": math.log1p(len(set(said) - self._vocabulary)),
            "names": any(name not in self._by_speaker for name in _PROPER_NOUN.findall(turn.text)),
            "opening": 1 / (1 + place // 2),
            "asks": turn.text.rstrip().endswith("?"),
        }
        self._vocabulary.update(said)
        self._priors.append(sum(WEIGHTS[name] * value for name, value in traits.items()))
        for name, value in traits.items():
            self.traits.setdefault(name, {})[len(self.turns)] = value
        if dates.mentions_time(turn.text):
            self._timed[len(self.turns)] = 1

    def _sessions_near(self, periods: Sequence[dates.Period]) -> dict[int, float]:
        days = (dates.parse_date(session.date) for session, _ in self._spans) if periods else ()
        return {
            number: max(_nearness(period.days_until(day)) for period in periods)
            for number, day in enumerate(days)
            if day
        }

    def _for_their_turns(self, by_session: Mapping[int, float]) -> Signal:
        return {position: value for number, value in by_session.items() for position in self._spans[number][1]}


def _nearness(days_after: int) -> float:
    """People tell of what has happened more often than of what will."""
    return math.exp(-days_after / _DAYS_TO_FADE_AFTER if days_after >= 0 else days_after / _DAYS_TO_FADE_BEFORE)


def _questions_in(text: str) -> str:
    return " ".join(sentence for sentence in sentences(text) if sentence.endswith("?")) if "?" in text else ""


def _pairs(said: Sequence[str]) -> list[str]:
    return [f"{first} {second}" for first, second in pairwise(said)]
