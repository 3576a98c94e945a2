"""Lexical search over the turns of a conversation."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from kit.task import Session, Turn
from kit.words import terms


@dataclass(frozen=True)
class Match:
    turn: Turn
    session: Session
    score: float


class Index:
    """Add sessions in order, then search from any number of threads. It can be pickled."""

    def __init__(self, sessions: Iterable[Session] = ()) -> None:
        self.turns: list[tuple[Turn, Session]] = []
        self._postings: dict[str, dict[int, int]] = {}
        for session in sessions:
            self.add(session)

    def add(self, session: Session) -> None:
        for turn in session.turns:
            for term, count in Counter(terms(f"{turn.speaker} {turn.text} {turn.caption or ''}")).items():
                self._postings.setdefault(term, {})[len(self.turns)] = count
            self.turns.append((turn, session))

    def search(self, query: str, k: int) -> list[Match]:
        """The best k turns, best first."""
        scores = [0.0] * len(self.turns)
        for term in dict.fromkeys(terms(query)):
            postings = self._postings.get(term, {})
            for position, count in postings.items():
                scores[position] += math.log(1 + len(self.turns) / len(postings)) * count / (count + 1)
        best = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)[:k]
        return [Match(*self.turns[position], scores[position]) for position in best]
