"""Seeded samples of questions."""

import secrets
from collections.abc import Iterable

from benchseal.base.storage import sha256
from benchseal.benchmarks.keys import AnswerKey, Gold


def seed_or_new(seed: int | None) -> int:
    """A fixed default would tell a submitter which questions are checked."""
    return secrets.randbelow(10**9) if seed is None else seed


def shuffled(keys: Iterable[AnswerKey], seed: int) -> list[tuple[AnswerKey, Gold]]:
    """Sorting by hash is the same on every Python."""
    questions = ((key, gold) for key in keys for gold in key.golds)
    return sorted(questions, key=lambda pair: sha256(f"sample {seed}:{pair[0].task_id}:{pair[1].index}"))
