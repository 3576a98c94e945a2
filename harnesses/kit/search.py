"""Lexical search over the turns of a conversation: a weighted sum of BM25 scores and a few other signals."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from kit import dates
from kit.bm25 import Bm25, Counts
from kit.postings import Postings
from kit.task import ROLES, USER, Session, Turn
from kit.words import prefixes, sentences, subject_of, terms

Signal = Mapping[int, float]
"""A value for each turn, by its position in the conversation. A turn that is left out has 0."""

# Both sets were chosen on benchmark data: docs/measurements.md says how, and what they get on data that was left out.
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
# An assistant writes most of the words of a chat, but what is worth remembering mostly comes from its user.
ASSISTANT_WEIGHTS: Mapping[str, float] = {
    "words": 0.7,
    "phrases": 0.2,
    "session": 0.5,
    "user_session": 0.5,  # the user's turns of its session have the query's words
    "user": 0.25,  # it is by the user
    "date": 0.15,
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
        self._session_of: list[int] = []
        self._by_speaker: dict[str, dict[int, float]] = {}
        self._said, self._prompted = Postings(), Postings()
        self._words, self._phrases, self._prompts = Bm25(), Bm25(), Bm25()
        self._windows = Bm25(saturation=0.6)
        self._sessions, self._user_sessions = Bm25(1.2, 0.6), Bm25(1.2, 0.6)
        self._names: set[str] = set()
        self._timed: dict[int, float] = {}
        self._priors: list[float] = []
        self._in_windows: dict[str, Counts] = {}  # of the terms that were looked up, since questions share many
        self.traits: dict[str, dict[int, float]] = {}  # the signals that are the same for every query
        for session in sessions:
            self.add(session)

    @property
    def with_assistant(self) -> bool:
        """Whether this is a chat between a user and an assistant, and not between people with names."""
        return self._by_speaker.keys() <= ROLES

    def add(self, session: Session) -> None:
        start = len(self.turns)
        self._in_windows.clear()
        self._session_of += [len(self._spans)] * len(session.turns)
        self._spans.append((session, range(start, start + len(session.turns))))
        for position, turn in enumerate(session.turns, start):
            self._by_speaker.setdefault(turn.speaker, {})[position] = 1
        self._names = set(terms(" ".join(self._by_speaker.keys() - ROLES)))
        said = [self._content(f"{turn.text} {turn.caption or ''}") for turn in session.turns]
        self._sessions.add(sum(map(len, said)))
        self._user_sessions.add(sum(len(said[n]) for n, turn in enumerate(session.turns) if turn.speaker == USER))
        for place, turn in enumerate(session.turns):
            known = self._said.different_terms
            self._said.add(said[place])
            self._words.add(len(said[place]))
            self._phrases.add(max(0, len(said[place]) - 1))
            self._windows.add(sum(map(len, said[max(0, place - 2) : place + 2])))
            self._note_prompt(session.turns[place - 1].text if place and turn.speaker not in ROLES else "")
            self._note_traits(turn, place, new_terms=self._said.different_terms - known)
            self.turns.append((turn, session))

    def search(self, query: str, k: int) -> list[Match]:
        """The best k turns, best first."""
        scores = self.scores(query)
        positions = heapq.nlargest(k, range(len(scores)), key=scores.__getitem__)
        return [Match(*self.turns[position], scores[position]) for position in positions]

    def scores(self, query: str) -> list[float]:
        """A score for every turn, in the conversation's order."""
        scores, weights = self._priors.copy(), ASSISTANT_WEIGHTS if self.with_assistant else WEIGHTS
        for name, signal in self.signals(query).items():
            weight = weights[name]
            for position, value in signal.items():
                scores[position] += weight * value
        return scores

    def signals(self, query: str) -> dict[str, Signal]:
        asked = self._content(dates.without_periods(query))
        found = {term: self._said.of_term(term) for term in asked}
        words = self._words.shares(map(self._said.of_prefix, dict.fromkeys(prefixes(asked))))
        phrases = self._phrases.shares(
            self._said.of_phrase((first, second), found[first].keys() & found[second].keys())
            for first, second in dict.fromkeys(pairwise(asked))
        )
        session = self._for_their_turns(self._sessions.shares(map(self._by_session, found.values())))
        date = self._for_their_turns(self._sessions_near(dates.periods(query)))
        if self.with_assistant:
            user = self._by_speaker.get(USER, {})
            own = (
                self._by_session({turn: counts[turn] for turn in counts if turn in user}) for counts in found.values()
            )
            user_session = self._for_their_turns(self._user_sessions.shares(own))
            return {
                "words": words,
                "phrases": phrases,
                "session": session,
                "user_session": user_session,
                "user": user,
                "date": date,
            }
        subject = subject_of(query, self._by_speaker)
        return {
            "words": words,
            "phrases": phrases,
            "window": self._windows.shares(map(self._by_window, found)),
            "session": session,
            "prompted": self._prompts.shares(map(self._prompted.of_term, found)),
            "speaker": self._by_speaker[subject] if subject else {},
            "date": date,
            "time": self._timed if dates.asks_when(query) else {},
        }

    def _content(self, text: str) -> list[str]:
        """Speakers greet each other by name, so a name in a turn says nothing about its subject."""
        return [term for term in terms(text) if term not in self._names] if self._names else terms(text)

    def _note_prompt(self, turn_before: str) -> None:
        prompt = self._content(_questions_in(turn_before))
        self._prompted.add(prompt)
        self._prompts.add(len(prompt))

    def _note_traits(self, turn: Turn, place: int, new_terms: int) -> None:
        if turn.speaker in ROLES:
            self._priors.append(0)
            return
        traits = {
            "news": math.log1p(new_terms),
            "names": any(name not in self._by_speaker for name in _PROPER_NOUN.findall(turn.text)),
            "opening": 1 / (1 + place // 2),
            "asks": turn.text.rstrip().endswith("?"),
        }
        self._priors.append(sum(WEIGHTS[name] * value for name, value in traits.items()))
        for name, value in traits.items():
            self.traits.setdefault(name, {})[len(self.turns)] = value
        if dates.mentions_time(turn.text):
            self._timed[len(self.turns)] = 1

    def _by_session(self, by_turn: Counts) -> Counts:
        counts: defaultdict[int, int] = defaultdict(int)
        for position, count in by_turn.items():
            counts[self._session_of[position]] += count
        return counts

    def _by_window(self, term: str) -> Counts:
        if term in self._in_windows:
            return self._in_windows[term]
        counts: defaultdict[int, int] = defaultdict(int)
        for position, count in self._said.of_term(term).items():
            _, span = self._spans[self._session_of[position]]
            for neighbour in range(max(span.start, position - 1), min(span.stop, position + 3)):
                counts[neighbour] += count
        self._in_windows[term] = counts
        return counts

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
