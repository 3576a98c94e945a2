"""The extractive reader: answers from ranked evidence with rules, and no model."""

from collections.abc import Sequence
from dataclasses import dataclass

from kit.task import DECLINE, Turn


@dataclass(frozen=True)
class Evidence:
    """A turn, or any recalled text. Without a speaker or a date the reader does what it can."""

    text: str
    speaker: str | None = None
    date: str | None = None
    caption: str | None = None
    id: str | None = None  # a turn's id, by which the reader finds the reply to it

    @classmethod
    def from_turn(cls, turn: Turn, date: str) -> "Evidence":
        return cls(turn.text, turn.speaker, date, turn.caption, turn.id)


def bare_question(question: str) -> str:
    """The question without any instructions that follow it. Search with this."""
    asked, mark, _ = question.partition("?")
    return asked + mark


def read(question: str, evidence: Sequence[Evidence]) -> str:
    """A short answer, or DECLINE. The evidence comes best first, and may be of any length."""
    return evidence[0].text if evidence else DECLINE
