"""Intervals and tests whose unit is the conversation. docs/results.md gives the reasons for each method."""

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from math import ceil, cos, exp, fsum, pi, sin, sqrt, tan
from statistics import fmean

Interval = tuple[float, float]
Groups = Iterable[Sequence[float]]
"""The scores of each conversation."""

ONE_CONVERSATION = "One conversation gives no interval: how much scores vary between conversations takes two to see."
LEVEL = 0.95
MOST_FOR_EXACT_TEST = 32
_RANDOM_FLIPS = 20_000


def percentile(values: Sequence[float], percent: int) -> float | None:
    """By nearest rank, so it is one of the values."""
    return sorted(values)[ceil(len(values) * percent / 100) - 1] if values else None


def interval(groups: Groups, *, equal_weights: bool = False) -> Interval | None:
    """The 95% interval of a mean of scores from 0 to 1, or None for fewer than two conversations.

    Each question weighs the same or, with `equal_weights`, each conversation.
    """
    filled = [group for group in groups if group]
    if len(filled) < 2:
        return None
    mean, variance = _estimate(filled, equal_weights)
    if not 0 < mean < 1:
        unseen = _unseen_share(filled)
        return (0.0, unseen) if mean <= 0 else (1 - unseen, 1.0)
    # Symmetric in the log odds. So it stays between 0 and 1 and leans away from the nearer end, as the truth does.
    factor = exp(-t_quantile(len(filled) - 1) * sqrt(variance) / (mean * (1 - mean)))
    return mean * factor / (mean * factor + (1 - mean)), mean / (mean + (1 - mean) * factor)


def difference_interval(groups: Groups) -> Interval | None:
    """The 95% interval of the mean of paired differences, or None for fewer than two conversations."""
    filled = [group for group in groups if group]
    if len(filled) < 2:
        return None
    mean, variance = _estimate(filled, equal_weights=False)
    reach = t_quantile(len(filled) - 1) * sqrt(variance) or abs(mean) * _unseen_share(filled)
    return max(-1.0, mean - reach), min(1.0, mean + reach)


def sign_flip_p_value(groups: Groups) -> float:
    """The share of ways to swap the two sides, a conversation at a time, that give as large a difference.

    Exact for up to MOST_FOR_EXACT_TEST conversations, and from a fixed random sample of the ways beyond.
    """
    totals = [fsum(group) for group in groups]
    observed = abs(fsum(totals)) - 1e-9  # rounding must not break a tie
    if observed <= 0:
        return 1.0
    import numpy as np

    if len(totals) > MOST_FOR_EXACT_TEST:
        draws = np.random.RandomState([0])  # its stream is the same in every release of numpy
        signs = (np.where(draws.rand(1000, len(totals)) < 0.5, 1.0, -1.0) for _ in range(_RANDOM_FLIPS // 1000))
        return (1 + sum(int((abs(batch @ totals) >= observed).sum()) for batch in signs)) / (1 + _RANDOM_FLIPS)
    left, right = (
        np.sort(reduce(np.add.outer, ([total, -total] for total in half), np.zeros(1)), axis=None)
        for half in (totals[::2], totals[1::2])
    )
    return 2 * float(np.mean(len(right) - np.searchsorted(right, observed - left))) / len(right)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction. The risk of a false claim is then 5% for all the tests together, and not for each."""
    corrected, highest = [1.0] * len(p_values), 0.0
    for rank, position in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[position])
        corrected[position] = min(1.0, highest)
    return corrected


def cohens_kappa(pairs: Sequence[tuple[bool, bool]]) -> float | None:
    """Agreement beyond chance. None where chance alone would give full agreement."""
    first, second = fmean(a for a, _ in pairs), fmean(b for _, b in pairs)
    by_chance = first * second + (1 - first) * (1 - second)
    return None if by_chance == 1 else (fmean(a == b for a, b in pairs) - by_chance) / (1 - by_chance)


@cache
def t_quantile(freedom: int) -> float:
    """Student's t that leaves 2.5% in each tail. Importing SciPy for it would take longer than a whole `verify`."""
    low, high = 0.0, pi / 2
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if _t_coverage(middle, freedom) < LEVEL else (low, middle)
    return sqrt(freedom) * tan(low)


def _t_coverage(angle: float, freedom: int) -> float:
    """P(|T| < sqrt(freedom) * tan(angle)), which is a finite series for whole degrees of freedom."""
    odd = freedom % 2
    term, series = cos(angle) ** odd, 0.0
    for power in range(odd, freedom - 1, 2):
        series += term
        term *= cos(angle) ** 2 * (power + 1) / (power + 2)
    return (angle + sin(angle) * series) * 2 / pi if odd else sin(angle) * series


def _estimate(groups: Sequence[Sequence[float]], equal_weights: bool) -> tuple[float, float]:
    """The mean and its variance: the jackknife's over conversations, but never less than for independent questions."""
    weights = [1 if equal_weights else len(group) for group in groups]
    weighted, whole = [(weight, fmean(group)) for weight, group in zip(weights, groups, strict=True)], sum(weights)
    mean = fsum(weight * own for weight, own in weighted) / whole
    shifts = (weight * (mean - own) / (whole - weight) for weight, own in weighted)  # when one is left out
    jackknife = fsum(shift**2 for shift in shifts) * (len(groups) - 1) / len(groups)
    independent = fsum(
        (weight / whole / len(group)) ** 2 * fsum((score - mean) ** 2 for score in group)
        for weight, group in zip(weights, groups, strict=True)
    )
    return mean, max(jackknife, independent)


def _unseen_share(groups: Sequence[Sequence[float]]) -> float:
    """Questions that all come out alike show no variance. This is Wilson's bound on the share that would not."""
    squared = t_quantile(len(groups) - 1) ** 2
    return squared / (squared + sum(map(len, groups)))
