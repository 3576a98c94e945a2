import random
from itertools import product
from statistics import fmean

import pytest

from benchseal.scoring.uncertainty import (
    cohens_kappa,
    difference_interval,
    holm,
    interval,
    sign_flip_p_value,
    t_quantile,
)

# Questions in each of LoCoMo's conversations
ALL = (199, 105, 193, 260, 242, 158, 190, 239, 196, 204)
MULTI_HOP = (32, 11, 31, 37, 31, 30, 20, 21, 37, 32)
OPEN_DOMAIN = (13, 0, 8, 11, 14, 7, 13, 10, 13, 7)
DRAWS = 600


def conversation(draw, size, mean, alike):
    """Right or wrong answers. `alike` is the correlation between two questions of one conversation."""
    own = draw.betavariate(mean * (1 / alike - 1), (1 - mean) * (1 / alike - 1))
    right = sum(draw.random() < own for _ in range(size))
    return [1.0] * right + [0.0] * (size - right)


def coverage(make_interval, truth):
    draw = random.Random(1)
    return fmean(low <= truth <= high for low, high in (make_interval(draw) for _ in range(DRAWS)))


@pytest.mark.parametrize(
    ("sizes", "mean", "alike", "equal_weights"),
    [
        (ALL, 0.5, 0.05, False),
        (ALL, 0.9, 0.02, False),
        (ALL, 0.6, 0.05, True),
        (MULTI_HOP, 0.3, 0.1, False),
        (MULTI_HOP, 0.95, 0.05, False),
        (OPEN_DOMAIN, 0.15, 0.1, False),
        (OPEN_DOMAIN, 0.5, 0.3, False),
        (OPEN_DOMAIN, 0.98, 0.02, False),
    ],
)
def test_intervals_hold_their_coverage_with_ten_conversations(sizes, mean, alike, equal_weights):
    def drawn(draw):
        return interval([conversation(draw, size, mean, alike) for size in sizes], equal_weights=equal_weights)

    # The upper bound keeps an interval from passing by being wide. Near 0 or 1, few outcomes are possible at all.
    assert 0.93 <= coverage(drawn, mean) <= (0.985 if 0.2 < mean < 0.92 else 1)


@pytest.mark.parametrize("sizes", [MULTI_HOP, OPEN_DOMAIN])
def test_the_interval_of_a_difference_holds_its_coverage(sizes):
    def drawn(draw):
        pairs = [(conversation(draw, size, 0.5, 0.1), conversation(draw, size, 0.6, 0.1)) for size in sizes]
        return difference_interval([[y - x for x, y in zip(a, b, strict=True)] for a, b in pairs])

    assert 0.93 <= coverage(drawn, 0.1) <= 0.985


def test_taking_questions_for_independent_would_fail_that_simulation():
    def drawn(draw):
        scores = [score for size in MULTI_HOP for score in conversation(draw, size, 0.3, 0.1)]
        mean = fmean(scores)
        reach = 1.96 * (mean * (1 - mean) / len(scores)) ** 0.5
        return mean - reach, mean + reach

    assert coverage(drawn, 0.3) < 0.8


def test_the_documented_shortfall_near_an_end_with_very_unlike_conversations():
    def drawn(draw):
        return interval([conversation(draw, size, 0.9, 0.2) for size in ALL])

    assert coverage(drawn, 0.9) == pytest.approx(0.91, abs=0.02)


def test_one_conversation_gives_no_interval():
    assert interval([[0.0, 1.0], []]) is None
    assert difference_interval([[0.0, 1.0]]) is None


def test_scores_that_are_all_alike_do_not_give_certainty():
    assert interval([[1.0] * 5] * 10) == (pytest.approx(50 / (50 + 2.262**2), abs=1e-4), 1)
    low, high = difference_interval([[-1.0] * 2] * 3)
    assert low == -1 < high


@pytest.mark.parametrize(("freedom", "tabled"), [(1, 12.706), (2, 4.303), (8, 2.306), (9, 2.262), (120, 1.980)])
def test_t_quantiles_match_the_table(freedom, tabled):
    assert t_quantile(freedom) == pytest.approx(tabled, abs=5e-4)


@pytest.mark.parametrize("conversations", [2, 5, 10])
def test_the_sign_flip_test_counts_every_flip(conversations):
    draw = random.Random(conversations)
    tenths = [[draw.randint(-2, 3) for _ in range(3)] for _ in range(conversations)]  # whole numbers tie exactly
    totals = list(map(sum, tenths))
    flipped = (sum(map(int.__mul__, signs, totals)) for signs in product((1, -1), repeat=conversations))
    expected = fmean(abs(total) >= abs(sum(totals)) for total in flipped)
    assert sign_flip_p_value([[tenth / 10 for tenth in group] for group in tenths]) == expected


def test_the_sign_flip_test_at_its_ends():
    assert sign_flip_p_value([[0.1]] * 10) == 2 / 1024
    assert sign_flip_p_value([[0.0]] * 10) == 1
    # 26 heads in 40 tosses, which is beyond the exact count
    assert sign_flip_p_value([[1]] * 26 + [[-1]] * 14) == pytest.approx(0.0807, abs=0.006)


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_cohens_kappa():
    table = [(True, True)] * 20 + [(True, False)] * 5 + [(False, True)] * 10 + [(False, False)] * 15
    assert cohens_kappa(table) == pytest.approx(0.4)
    assert cohens_kappa([(True, True)] * 3) is None
