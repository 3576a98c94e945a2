"""What a memory is given, and what it gives back."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from kit import task


class StoreError(Exception):
    """A failure that its message explains in full. The harness prints that, and no traceback."""


@dataclass(frozen=True)
class Hit:
    """Recalled text, with the ids of the turns or sessions that it came from. Without ids, recall is not measurable."""

    text: str
    ids: Sequence[str] = ()


@dataclass(frozen=True)
class Session(task.Session):
    """A session as `retain` gets it. `passages` is its dated text, cut by the `unit` setting."""

    passages: tuple[Hit, ...]

    @classmethod
    def cut(cls, session: task.Session, unit: str) -> "Session":
        if unit == "session":
            passages = [Hit(task.render_session(session), (session.id,))]
        else:
            passages = [Hit(task.render_turn(turn, session.date), (turn.id,)) for turn in session.turns]
        return cls(session.id, session.date, session.turns, tuple(passages))


def embedding_model(memory: str) -> str:
    """The run's embedding model, for a memory that cannot do without one."""
    if name := os.environ.get("BENCHSEAL_EMBEDDING_MODEL"):
        return name
    raise StoreError(f"The {memory} memory needs embeddings. Name a model for them with --embedding-model.")
