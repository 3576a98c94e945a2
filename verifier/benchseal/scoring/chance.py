"""Exact odds for a draw without replacement: `drawn` units out of `total`, each equally likely."""

from collections import Counter
from functools import lru_cache
from math import comb


@lru_cache(maxsize=100_000)
def any_of(size: int, total: int, drawn: int) -> float:
    """That the draw has at least one of `size` given units."""
    return 1 - comb(total - size, drawn) / comb(total, drawn)


@lru_cache(maxsize=100_000)
def each_of(sizes: tuple[int, ...], total: int, drawn: int) -> float:
    """That the draw has a unit from each of some disjoint groups, by inclusion and exclusion."""
    signs = Counter({0: 1})  # by the number of units in the groups that are missed
    for size in sizes:
        for missed, sign in list(signs.items()):
            signs[missed + size] -= sign
    return sum(sign * comb(total - missed, drawn) for missed, sign in signs.items()) / comb(total, drawn)


@lru_cache(maxsize=100_000)
def reciprocal_rank(size: int, total: int, drawn: int) -> float:
    """The mean of 1/rank for the first of `size` given units, counting 0 when none is drawn."""
    mean, none_so_far = 0.0, 1.0
    for rank in range(1, drawn + 1):
        here = none_so_far * size / (total - rank + 1)
        mean += here / rank
        none_so_far -= here
    return mean
