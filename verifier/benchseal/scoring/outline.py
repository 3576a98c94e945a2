"""Which turns an id names. Make one for a task and let it go before the next, as it holds the conversation."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.model import Session, Turn


class Outline:
    """The conversation is read once, and only if something is asked about it."""

    def __init__(self, key: AnswerKey) -> None:
        self._key = key

    @classmethod
    def of_evidence(cls, key: AnswerKey) -> "Outline":
        """An outline that knows only the evidence turns, and so needs no more of the conversation."""
        return cls(replace(key, load=lambda: key.cited_part))

    @cached_property
    def sessions(self) -> dict[str, Session]:
        return {session.id: session for session in self._key.conversation.sessions}

    @cached_property
    def turns(self) -> dict[str, Turn]:
        return {turn.id: turn for session in self.sessions.values() for turn in session.turns}

    @cached_property
    def session_of(self) -> dict[str, str]:
        return {turn.id: session.id for session in self.sessions.values() for turn in session.turns}

    def __contains__(self, source: str) -> bool:
        return source in self.session_of or source in self.sessions

    def turns_named(self, source: str) -> Sequence[str]:
        if source in self.session_of:
            return [source]
        return [turn.id for turn in self.sessions[source].turns] if source in self.sessions else []

    def with_known_evidence(self, gold: Gold) -> Gold:
        """A gold may cite a turn that the conversation lacks, which nobody could retrieve."""
        evidence = tuple(turn for turn in gold.evidence if turn in self.session_of)
        return gold if evidence == gold.evidence else replace(gold, evidence=evidence)

    def evidence_ranks(self, gold: Gold, ids: Sequence[str]) -> tuple[int | None, ...]:
        """Where among the ids each evidence turn, or its session, first stands."""
        return tuple(
            min((ids.index(source) + 1 for source in (turn, self.session_of[turn]) if source in ids), default=None)
            for turn in self.with_known_evidence(gold).evidence
        )

    def date_and_text(self, source: str) -> tuple[str, str]:
        if turn := self.turns.get(source):
            caption = f" [image: {turn.caption}]" if turn.caption else ""
            return self.sessions[self.session_of[source]].date, f"{turn.speaker}: {turn.text}{caption}"
        return self.sessions[source].date, f"the whole session, {len(self.sessions[source].turns)} turns"
