"""Seeded orders and samples."""

import secrets
from collections.abc import Callable, Iterable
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
