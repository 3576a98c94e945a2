"""The score of an event ordering: Kendall's tau-b between the rubric's order and that of the answer's lines."""

from collections.abc import Container, Sequence
from itertools import combinations
from math import sqrt


def pairs_to_ask(events: Sequence[str], answer: str) -> list[tuple[str, str]]:
    """Each event with each line. The authors ask one by one and stop at a match, which comes to the same."""
    return [(event, line) for line in dict.fromkeys(answer.split("\n")) if line.strip() for event in events]


def order_score(events: Sequence[str], answer: str, same: Container[tuple[str, str]]) -> float:
    """From 0 for the reverse order to 1. Every line that names no event counts against it, a blank one too."""
    unused, given = list(events), []
    for line in answer.split("\n"):
        if (event := next((event for event in unused if (event, line) in same), None)) is not None:
            unused.remove(event)
        given.append(line if event is None else event)
    union = list(dict.fromkeys([*events, *given]))
    return (_tau_b(_ranks(events, union), _ranks(given, union)) + 1) / 2


def _ranks(order: Sequence[str], union: Sequence[str]) -> list[int]:
    last_position = {item: position for position, item in enumerate(order, 1)}
    return [last_position.get(item, len(union) + 1) for item in union]


def _tau_b(first: Sequence[int], second: Sequence[int]) -> float:
    agreement = untied_first = untied_second = 0
    for (a, b), (c, d) in combinations(zip(first, second, strict=True), 2):
        up_first, up_second = (a < c) - (a > c), (b < d) - (b > d)
        agreement += up_first * up_second
        untied_first += abs(up_first)
        untied_second += abs(up_second)
    # With one event alone, and that one named, there is no pair to get wrong.
    return agreement / sqrt(untied_first * untied_second) if untied_first and untied_second else float(len(first) == 1)
