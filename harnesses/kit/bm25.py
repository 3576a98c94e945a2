"""Okapi BM25."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence


class Bm25:
    """Documents are lists of terms, and are known by their position. `saturation` is k1, `length_penalty` is b."""

    def __init__(self, saturation: float = 0.9, length_penalty: float = 0.4) -> None:
        self._saturation = saturation
        self._length_penalty = length_penalty
        self._counts: dict[str, dict[int, int]] = {}
        self._lengths: list[int] = []
        self._total_length = 0

    def add(self, terms: Sequence[str]) -> None:
        for term, count in Counter(terms).items():
            self._counts.setdefault(term, {})[len(self._lengths)] = count
        self._lengths.append(len(terms))
        self._total_length += len(terms)

    def shares(self, terms: Iterable[str]) -> dict[int, float]:
        """The score of each document that has one of the terms, as a share of the best score."""
        documents, lengths = len(self._lengths), self._lengths
        fixed = self._saturation * (1 - self._length_penalty)
        per_term = self._saturation * self._length_penalty * documents / (self._total_length or 1)
        scores: defaultdict[int, float] = defaultdict(float)
        for term in dict.fromkeys(terms):
            counts = self._counts.get(term, {})
            rarity = math.log(1 + (documents - len(counts) + 0.5) / (len(counts) + 0.5))
            for position, count in counts.items():
                scores[position] += rarity * count / (count + fixed + per_term * lengths[position])
        best = max(scores.values(), default=1)
        return {position: score / best for position, score in scores.items()}
