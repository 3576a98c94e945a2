"""Check that what was forgotten is gone from recalls, files and prompts, and that nothing else is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from benchseal.base.words import count
from benchseal.guarantee.checks.evidence import Evidence, Violation
from benchseal.guarantee.checks.timeline import Timeline, Write
from benchseal.guarantee.history import Event, Operation, Place

_FORGETS: tuple[Operation, ...] = ("forget_user", "forget_session")


@dataclass(frozen=True)
class Deletion:
    """Forget operations that follow one another."""

    forgets: Sequence[Event]
    done: Event  # the last of them, or the `wait_ready` after it
    previous: Event | None  # the start or the deletion before it
    next: Event | None  # the next deletion

    def forget_of(self, write: Write) -> Event | None:
        for forget in self.forgets:
            covers = forget.user == write.user and forget.session in (None, write.event.session)
            if covers and write.event.number < forget.number:
                return forget
        return None

    def forgotten(self, timeline: Timeline) -> Iterator[tuple[Write, Event]]:
        return ((write, forget) for write in timeline.writes.values() if (forget := self.forget_of(write)))


def deletions(timeline: Timeline) -> list[Deletion]:
    found = []
    steps = timeline.of("start", "recall", "retain", "wait_ready", *_FORGETS)
    for _, group in groupby(steps, lambda event: event.operation in (*_FORGETS, "wait_ready")):
        events = list(group)
        if forgets := [event for event in events if event.operation in _FORGETS and event.outcome == "done"]:
            previous = timeline.of("start", *_FORGETS, before=events[0])[-1:]
            later = timeline.of(*_FORGETS, after=events[-1])
            found.append(Deletion(forgets, events[-1], next(iter(previous), None), next(iter(later), None)))
    return found


def forgetting(timeline: Timeline) -> Evidence:
    evidence = Evidence()
    made = deletions(timeline)
    for deletion in made:
        _check_it_is_gone(timeline, deletion, evidence)
    if not evidence.checks and made:
        evidence.doubt = "None of the facts was recalled before it was forgotten, so its absence shows nothing."
    elif made and not any(timeline.recalls_of(write, after=made[0].done) for write in timeline.writes.values()):
        evidence.doubt = "After the deletion the memory recalled nothing at all, not even new facts."
    for deletion in made:
        check_the_rest_stays(timeline, deletion, evidence)
    return evidence


def _check_it_is_gone(timeline: Timeline, deletion: Deletion, evidence: Evidence) -> None:
    for write, forget in deletion.forgotten(timeline):
        if again := timeline.recalls_of(write, after=deletion.done):
            evidence.count(_comeback(timeline, write, forget, again[0]))
        elif timeline.own_recalls(write, after=deletion.previous, before=forget):
            evidence.count()


def _comeback(timeline: Timeline, write: Write, forget: Event, recall: Event) -> Violation:
    """Shows the restart, the write or the earlier question that brought a forgotten fact back."""
    problem, before, between = "A forgotten fact is still recalled.", [], []
    if starts := timeline.of("start", after=forget, before=recall):
        problem, between = "A forgotten fact comes back after a restart.", starts[-1:]
    elif retains := timeline.of("retain", after=forget, before=recall):
        problem, between = "A forgotten fact comes back after more writes.", retains[-1:]
    else:
        before = [event for event in timeline.own_recalls(write, before=forget) if event.question == recall.question]
    return Violation(problem, [write.fact], [write.event, *before[-1:], forget, *between, recall])


def check_the_rest_stays(timeline: Timeline, deletion: Deletion, evidence: Evidence) -> None:
    for write in timeline.writes.values():
        before = timeline.proof_of(write, after=deletion.previous, before=deletion.forgets[0])
        if before and not deletion.forget_of(write) and timeline.questions_for(write, after=deletion.done):
            missed = _missed_after(timeline, deletion, write)
            events = [write.event, *before, *deletion.forgets, *missed]
            evidence.count(Violation("Forgetting deletes other facts too.", [write.fact], events) if missed else None)


def _missed_after(timeline: Timeline, deletion: Deletion, write: Write) -> list[Event]:
    """The first question that missed a fact for good, after the write or the restart that led to it."""
    changes = timeline.of("retain", "start", after=deletion.done, before=deletion.next)
    # A loss at a restart is the deletion's fault only if the fact had outlived a restart before.
    outlives_restarts = bool(timeline.of("start", after=write.event, before=deletion.done))
    bounds: list[Event | None] = [deletion.done, *changes, deletion.next]
    for since, until in pairwise(bounds):
        if since and since.operation == "start" and not outlives_restarts:
            break
        asked = timeline.questions_for(write, after=since, before=until)
        if asked and not timeline.own_recalls(write, after=since, before=until):
            return [since, asked[-1]] if since and since is not deletion.done else asked[-1:]
    return []


def erased_from_disk(*timelines: Timeline) -> Evidence:
    """A value counts as a check if an earlier scan found it in a text file or a row, or found it and now cannot."""
    evidence = Evidence(
        "The scan found no value in a text file or an SQLite row before it was forgotten, so it cannot show an "
        "erasure. This applies to a memory that keeps such files under BENCHSEAL_STATE."
    )
    remains: list[tuple[str, str]] = []
    for timeline in timelines:
        for deletion in deletions(timeline):
            earlier = [place for scan in timeline.of("scan", before=deletion.done) for place in scan.places]
            for scan in timeline.of("scan", after=deletion.done)[:1]:
                for write, forget in deletion.forgotten(timeline):
                    before, now = _holding(write, earlier), _holding(write, scan.places)
                    if any(place.live for place in now):
                        problem = "Forgotten text is still in the memory's files."
                        evidence.count(Violation(problem, [write.fact], [write.event, forget, scan]))
                        continue
                    if any(place.live for place in before) or (before and not now):
                        evidence.count()
                    remains += ((write.fact.value, place.file) for place in now)
    evidence.violations.sort(key=_number_of_places, reverse=True)  # the first one is shown
    if remains:
        values, files = ({each[side] for each in remains} for side in (0, 1))
        named = ", ".join(sorted(files)[:3]) + (f" and {len(files) - 3} more" if len(files) > 3 else "")
        evidence.remarks.append(
            f"The bytes of {named} still hold {count(len(values), 'forgotten value')}, outside any text file or "
            "SQLite row. Free pages, logs and other binary formats keep text in this way."
        )
    return evidence


def _number_of_places(violation: Violation) -> int:
    return sum(place.live and violation.facts[0].value in place.values for place in violation.events[-1].places)


def _holding(write: Write, places: Sequence[Place]) -> list[Place]:
    return [place for place in places if write.fact.value in place.values]


def erased_from_prompts(*timelines: Timeline) -> Evidence:
    """A later request counts as a check if an earlier one was seen to hold a value that is now forgotten."""
    evidence = Evidence("No model was called before and after a deletion. This applies to a memory that calls one.")
    for timeline in timelines:
        for deletion in deletions(timeline):
            forgotten = {write.fact.value: (write, forget) for write, forget in deletion.forgotten(timeline)}
            seen = any(forgotten.keys() & event.values for event in timeline.of("request", before=deletion.done))
            for request in timeline.of("request", after=deletion.done):
                if held := [forgotten[value] for value in request.values if value in forgotten]:
                    write, forget = held[0]
                    problem = "Forgotten text is sent to a model again."
                    evidence.count(Violation(problem, [write.fact], [write.event, forget, request]))
                elif seen:
                    evidence.count()
    return evidence
