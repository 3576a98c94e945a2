"""What a memory is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass

from kit import task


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
