"""Recall and NDCG by the rules of a benchmark's authors, where they have such rules. See docs/results.md."""

from collections.abc import Callable, Sequence
from math import log2
from statistics import fmean
from typing import NamedTuple

from benchseal.model import Value
from benchseal.scoring import chance


class OfficialFigures(Value):
    recall_all: dict[int, float]
    recall_any: dict[int, float]
    ndcg_any: dict[int, float]


class OfficialRecall(OfficialFigures):
    """In the unit that was retrieved, over the questions that the authors count."""

    questions: int
    random: OfficialFigures


class Ranked(NamedTuple):
    """One question's ranking of turns or of sessions."""

    found_at: Sequence[int]  # the ranks of its evidence, from 1
    wanted: int
    total: int

    def marks(self, k: int) -> tuple[float, float, float]:
        found = [rank for rank in self.found_at if rank <= k]
        return len(found) == self.wanted, bool(found), _gain(found) / self._best_gain(k)

    def random_marks(self, k: int) -> tuple[float, float, float]:
        drawn = min(k, self.total)
        return (
            chance.each_of((1,) * self.wanted, self.total, drawn),
            chance.any_of(self.wanted, self.total, drawn),
            self.wanted / self.total * _gain(range(1, drawn + 1)) / self._best_gain(k),
        )

    def _best_gain(self, k: int) -> float:
        return _gain(range(1, min(k, self.wanted) + 1))


def official_recall(rankings: Sequence[Ranked], ks: Sequence[int], *, at_random: bool) -> OfficialRecall | None:
    def means(marks: Callable[[Ranked, int], Sequence[float]]) -> dict[str, dict[int, float]]:
        return {
            name: {k: fmean(marks(ranked, k)[field] for ranked in rankings) for k in sorted(ks)}
            for field, name in enumerate(OfficialFigures.model_fields)
        }

    if not rankings:
        return None
    random = means(Ranked.random_marks)
    own = random if at_random else means(Ranked.marks)
    return OfficialRecall(**own, questions=len(rankings), random=OfficialFigures(**random))


def _gain(ranks: Sequence[int]) -> float:
    """The first two ranks count alike."""
    return sum(1 / log2(max(rank, 2)) for rank in ranks)
