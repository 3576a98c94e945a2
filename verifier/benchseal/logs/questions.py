"""Where an imported dataset's questions come from."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, Protocol

from benchseal.model import Conversation


class WrittenTask(NamedTuple):
    document: dict[str, Any]  # as the benchmark reads it
    categories: Sequence[str]  # of each question


class QuestionSource(Protocol):
    benchmark: str
    origin: str  # a sentence for dataset.toml
    seed: int | None
    each: int | None  # how many questions each user should get

    def begin(self, users: Collection[str]) -> None:
        """Refuse what cannot be asked of these users, before anything is written."""

    def task(self, user: str, name: str, conversation: Conversation) -> WrittenTask | None:
        """None if there is nothing to ask about this user."""
