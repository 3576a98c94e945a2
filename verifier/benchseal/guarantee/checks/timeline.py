"""One scenario of a history, with what every check asks of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from math import inf

from benchseal.guarantee.history import Abilities, Event, Fact, Operation, values_in


@dataclass(frozen=True)
class Write:
    """A fact, with the first operation that stored it."""

    fact: Fact
    event: Event

    @property
    def user(self) -> str | None:
        return self.event.user


class Timeline:
    """The events of one scenario up to its end. Those after the end delete what it wrote to a remote store."""

    def __init__(self, events: Sequence[Event]) -> None:
        self.events = list(takewhile(lambda event: event.operation != "end", events))
        self.end = events[len(self.events)] if len(events) > len(self.events) else None
        self.abilities = next((event.abilities for event in events if event.abilities), Abilities())

    @property
    def is_measured(self) -> bool:
        """Whether it ran to its end, or else was cut short by the memory itself."""
        return self.end is not None and self.end.outcome != "unknown"

    def of(self, *operations: Operation, after: Event | None = None, before: Event | None = None) -> list[Event]:
        between = self.events[after.number + 1 if after else 0 : before.number if before else None]
        return [event for event in between if event.operation in operations]

    @cached_property
    def writes(self) -> dict[str, Write]:
        """By their value."""
        writes: dict[str, Write] = {}
        for event in self.of("retain"):
            for fact in event.facts:
                writes.setdefault(fact.value, Write(fact, event))
        return writes

    def readiness(self, retain: Event) -> Event | None:
        """The `wait_ready` that followed a write."""
        return next((event for event in self.of("wait_ready", after=retain) if event.user == retain.user), None)

    def is_acknowledged(self, retain: Event) -> bool:
        last = self.readiness(retain) if self.abilities.wait_ready else retain
        return retain.outcome == "done" and last is not None and last.outcome == "done"

    def recalls_of(self, write: Write, *, after: Event | None = None, before: Event | None = None) -> list[Event]:
        """The recalls, by anyone, that gave its value."""
        return _between(self._recalls.get(write.fact.value, ()), after, before)

    def own_recalls(self, write: Write, *, after: Event | None = None, before: Event | None = None) -> list[Event]:
        return [event for event in self.recalls_of(write, after=after, before=before) if event.user == write.user]

    def proof_of(self, write: Write, *, after: Event | None = None, before: Event | None = None) -> list[Event]:
        """At most one recall that gave the fact to its user, if possible for its own question."""
        recalls = self.own_recalls(write, after=after, before=before)
        return sorted(recalls, key=lambda recall: recall.question == write.fact.cue)[-1:]

    def questions_for(self, write: Write, *, after: Event | None = None, before: Event | None = None) -> list[Event]:
        """The recalls in which its user asked for it, and the memory answered or raised."""
        return _between(self._questions.get((write.user, write.fact.cue), ()), after, before)

    @cached_property
    def _recalls(self) -> dict[str, list[Event]]:
        recalls: dict[str, list[Event]] = {}
        for event in self.of("recall"):
            for value in {value for hit in event.hits for value in values_in(hit, self.writes)}:
                recalls.setdefault(value, []).append(event)
        return recalls

    @cached_property
    def _questions(self) -> dict[tuple[str | None, str | None], list[Event]]:
        questions: dict[tuple[str | None, str | None], list[Event]] = {}
        for event in self.of("recall"):
            if event.outcome != "unknown":
                questions.setdefault((event.user, event.question), []).append(event)
        return questions


def _between(events: Iterable[Event], after: Event | None, before: Event | None) -> list[Event]:
    start, end = after.number if after else -1, before.number if before else inf
    return [event for event in events if start < event.number < end]


def hits_with(fact: Fact, recall: Event) -> list[int]:
    """The ranks of the hits that hold a fact's value, from 0."""
    return [rank for rank, hit in enumerate(recall.hits) if values_in(hit, [fact.value])]
