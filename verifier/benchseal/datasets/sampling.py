"""Seeded orders and samples."""

import secrets
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from benchseal.base.storage import sha256
from benchseal.benchmarks.keys import AnswerKey, Gold

T = TypeVar("T")


def seed_or_new(seed: int | None) -> int:
    """A fixed default would tell a submitter which questions are checked."""
    return secrets.randbelow(10**9) if seed is None else seed


def in_hash_order(items: Iterable[T], name: Callable[[T], str]) -> list[T]:
    """A shuffle that is the same on every Python. The seed is part of each name."""
    return sorted(items, key=lambda item: sha256(name(item)))


def shuffled(keys: Iterable[AnswerKey], seed: int) -> list[tuple[AnswerKey, Gold]]:
    questions = ((key, gold) for key in keys for gold in key.golds)
    return in_hash_order(questions, lambda pair: f"sample {seed}:{pair[0].task_id}:{pair[1].index}")


def fair_sample(keys: Sequence[AnswerKey], size: int | None, seed: int | None) -> tuple[AnswerKey, ...]:
    """The keys, narrowed to `size` questions in the categories' proportions. With no seed it is always the same.

    Each category is spread evenly along one order, so a larger sample holds every smaller one.
    """
    if size is None:
        return tuple(keys)
    totals = Counter(gold.category for key in keys for gold in key.golds)
    seen: Counter[str] = Counter()
    places = {}
    for key, gold in shuffled(keys, seed or 0):
        places[key.task_id, gold.index] = (seen[gold.category] + 0.5) / totals[gold.category]
        seen[gold.category] += 1
    drawn = set(sorted(places, key=places.__getitem__)[:size])
    narrowed = (replace(key, golds=tuple(g for g in key.golds if (key.task_id, g.index) in drawn)) for key in keys)
    return tuple(key for key in narrowed if key.golds)
