"""Measure how often an outdated value outranks its replacement, and how often a repeated write is stored twice."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from benchseal.guarantee.checks.timeline import Timeline, hits_with


@dataclass(frozen=True)
class Rate:
    cases: Sequence[bool]
    remark: str | None = None

    @property
    def value(self) -> float | None:
        return sum(self.cases) / len(self.cases) if self.cases else None


def stale(timeline: Timeline) -> Rate:
    """A hit that holds both values is taken to tell which one is current."""
    cases = []
    for old, new in combinations(timeline.writes.values(), 2):
        asked = timeline.questions_for(new, after=new.event)
        if old.fact.cue == new.fact.cue and asked and timeline.own_recalls(old, before=new.event):
            of_old, of_new = hits_with(old.fact, asked[-1]), hits_with(new.fact, asked[-1])
            if of_old or of_new:
                cases.append(bool(of_old) and (not of_new or of_old[0] < of_new[0]))
    return Rate(cases)


def duplicates(timeline: Timeline) -> Rate:
    """A fact is stored twice if more hits hold it than any fact had after one write."""
    repeats = {
        fact.value: event
        for event in timeline.of("retain")
        for fact in event.facts
        if event is not timeline.writes[fact.value].event
    }
    first_repeat = next(iter(repeats.values()), None)
    once = [
        len(hits_with(write.fact, recall))
        for write in timeline.writes.values()
        for recall in timeline.own_recalls(write, before=first_repeat)
    ]
    in_turn: list[bool] = []
    at_once: list[bool] = []
    for value, repeat in repeats.items():
        write = timeline.writes[value]
        if once and timeline.is_acknowledged(repeat) and (recalls := timeline.own_recalls(write, after=repeat)):
            copies = max(len(hits_with(write.fact, recall)) for recall in recalls)
            (at_once if repeat.simultaneous else in_turn).append(copies > max(once))
    remark = (
        f"{sum(in_turn)} of {len(in_turn)} writes that were repeated later were stored twice, "
        f"and {sum(at_once)} of {len(at_once)} that were sent twice at the same moment."
    )
    return Rate([*in_turn, *at_once], remark if at_once and any([*in_turn, *at_once]) else None)
