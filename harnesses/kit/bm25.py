"""Okapi BM25."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

Counts = Mapping[int, int]
"""How often each document has one term. Documents are known by their position, and those without it are left out."""


class Bm25:
    """It knows only the documents' lengths, so that several can share one index.

    `saturation` is k1, and `length_penalty` is b.
    """

    def __init__(self, saturation: float = 0.9, length_penalty: float = 0.4) -> None:
        self._saturation = saturation
        self._length_penalty = length_penalty
        self._lengths: list[int] = []
        self._total_length = 0

    def add(self, length: int) -> None:
        self._lengths.append(length)
        self._total_length += length

    def shares(self, query: Iterable[Counts]) -> dict[int, float]:
        """The score of each document that has one of the query's terms, as a share of the best score."""
        documents, lengths = len(self._lengths), self._lengths
        fixed = self._saturation * (1 - self._length_penalty)
        per_term = self._saturation * self._length_penalty * documents / (self._total_length or 1)
        scores: defaultdict[int, float] = defaultdict(float)
        for counts in query:
            rarity = math.log(1 + (documents - len(counts) + 0.5) / (len(counts) + 0.5))
            for position, count in counts.items():
                scores[position] += rarity * count / (count + fixed + per_term * lengths[position])
        best = max(scores.values(), default=1)
        return {position: score / best for position, score in scores.items()}
