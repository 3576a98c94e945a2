"""Tell in a report what was reused from what was paid. Its other figures are those of a run that reused nothing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from math import inf

from benchseal.base.words import count, dollars
from benchseal.gateway.record import Phase, RecordedCall
from benchseal.gateway.usage import Usage


@dataclass
class Reuse:
    reused: Usage = field(default_factory=Usage)
    paid: Usage = field(default_factory=Usage)
    ingest_seconds: float = 0  # that an ingest saved, as it got its reused replies at once
    untimed: set[Phase] = field(default_factory=set)  # in which a reused call came without its time

    def counting(self, record: Iterable[RecordedCall]) -> Iterator[RecordedCall]:
        """Pass on the calls of one record, and count them on the way."""
        waits = []
        for call in record:
            if call.origin and call.origin.reused:
                self.reused += call.usage
                if not call.origin.waited:
                    self.untimed.add(call.phase)
                elif call.phase == "prepare":
                    waits.append(call.origin.waited)
            else:
                self.paid += call.usage
            yield call
        self.ingest_seconds += _length_together(waits)

    def in_words(self, source: str) -> str:
        paid = f"This run paid for {count(self.paid.requests, 'call')}"
        paid += f", at a cost of {dollars(self.paid.cost_usd)}." if self.paid.requests else "."
        if not self.reused.requests:
            return (
                f"No call was reused from {source}: that takes the same request, server, task and trial, "
                f"and a usable reply that is not a mock's. {paid}"
            )
        return (
            f"Reused from {source}: {count(self.reused.requests, 'call')}, first made at a cost of "
            f"{dollars(self.reused.cost_usd)}. {paid} "
            "All other figures count reused calls at their first cost and time, and a time that is unknown is left out."
        )


def _length_together(spans: Iterable[tuple[float, float]]) -> float:
    """Calls that overlapped share their time."""
    length, covered = 0.0, -inf
    for start, end in sorted(spans):
        length, covered = length + max(0.0, end - max(start, covered)), max(covered, end)
    return length
