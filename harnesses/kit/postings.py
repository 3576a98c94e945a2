"""An inverted index: for each term, the texts that have it."""

import sys
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count, repeat

from kit.bm25 import Counts
from kit.words import PREFIX_LENGTH


class Postings:
    """Texts are lists of terms, and are known by their position.

    A posting says how often one text has one term, and links to that term's posting before it. All postings lie in
    three arrays, which are filled and pickled several times sooner than a list for each term. Posting 0 ends a chain.
    """

    def __init__(self) -> None:
        self._latest: dict[str, int] = {}  # each term's last posting
        self._text, self._count, self._earlier = array("I", [0]), array("I", [0]), array("I", [0])
        self._texts: list[str] = []
        self._sorted_terms: list[str] = []
        self._looked_up: dict[str, Counts] = {}  # questions share many terms

    @property
    def different_terms(self) -> int:
        return len(self._latest)

    def add(self, terms: Sequence[str]) -> None:
        if terms:
            self._looked_up.clear()
            counts = Counter(terms)
            self._earlier.fromlist(list(map(self._latest.get, counts, repeat(0))))
            self._latest.update(zip(counts, count(len(self._text))))
            self._text.fromlist([len(self._texts)] * len(counts))
            self._count.fromlist(list(counts.values()))
        self._texts.append(_spaced(terms))

    def of_term(self, term: str) -> Counts:
        if term not in self._looked_up:
            text, times, earlier = self._text, self._count, self._earlier
            counts, posting = {}, self._latest.get(term, 0)
            while posting:
                counts[text[posting]] = times[posting]
                posting = earlier[posting]
            self._looked_up[term] = counts
        return self._looked_up[term]

    def of_phrase(self, terms: Sequence[str], candidates: Iterable[int]) -> Counts:
        phrase = _spaced(terms)
        return {text: found for text in candidates if (found := self._texts[text].count(phrase))}

    def of_prefix(self, prefix: str) -> Counts:
        """All terms that start with it count as one. A prefix that is shorter than the others is a whole term."""
        terms = self._starting_with(prefix) if len(prefix) == PREFIX_LENGTH else [prefix]
        counts: Counter[int] = Counter()
        for each in sorted(map(self.of_term, terms), key=len, reverse=True):  # the first is merely copied
            counts.update(each)
        return counts

    def _starting_with(self, prefix: str) -> list[str]:
        if len(self._sorted_terms) < len(self._latest):
            self._sorted_terms = sorted(self._latest)
        terms = self._sorted_terms
        return terms[bisect_left(terms, prefix) : bisect_left(terms, prefix + chr(sys.maxunicode))]


def _spaced(terms: Sequence[str]) -> str:
    """Each term has a space of its own on both sides, so that `str.count` finds whole terms, even side by side."""
    return f" {'  '.join(terms)} "
