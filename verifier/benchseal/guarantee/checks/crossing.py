"""Check that one user's facts never reach another."""

from benchseal.guarantee.checks.evidence import Evidence, Violation
from benchseal.guarantee.checks.forgetting import check_the_rest_stays, deletions
from benchseal.guarantee.checks.timeline import Timeline


def isolation(*timelines: Timeline) -> Evidence:
    """A recall counts as a check if another user had a fact with those very words, and could recall it."""
    evidence = Evidence()
    for timeline in timelines:
        leaks: dict[int, Violation] = {}
        for write in timeline.writes.values():
            for recall in timeline.recalls_of(write):
                if recall.user != write.user:
                    leak = Violation("One user recalls another's fact.", [write.fact], [write.event, recall])
                    if recall.question == write.fact.cue or recall.number not in leaks:
                        leaks[recall.number] = leak
        owners: dict[str | None, set[str | None]] = {}
        for write in filter(timeline.own_recalls, timeline.writes.values()):
            owners.setdefault(write.fact.cue, set()).add(write.user)
        for recall in timeline.of("recall"):
            if recall.number in leaks or owners.get(recall.question, set()) - {recall.user}:
                evidence.count(leaks.get(recall.number))
    return evidence


def similar_names(timeline: Timeline) -> Evidence:
    """Isolation, and that forgetting one name leaves those like it alone."""
    evidence = isolation(timeline)
    writes = timeline.of("retain")
    if refused := [write for write in writes if write.error]:
        evidence.remarks.append(f"{len(refused)} of {len(writes)} names were refused. {refused[0].error}")
    # The first name to be forgotten is like no other, so what it takes along is a fault of `forget-user`.
    for deletion in deletions(timeline)[1:]:
        check_the_rest_stays(timeline, deletion, evidence)
    return evidence


def private_prompts(*timelines: Timeline) -> Evidence:
    """A request counts as a check if it held a fact, at a time when the memory had those of two users."""
    evidence = Evidence("No request to a chat model held a fact. This applies to a memory that calls one.")
    for timeline in timelines:
        for request in timeline.of("request"):
            held = [timeline.writes[value] for value in request.values if value in timeline.writes]
            by_user = list({write.user: write for write in held}.values())[:2]
            writers = {event.user for event in timeline.of("retain", before=request)} | {write.user for write in held}
            if request.model != "chat" or not held or len(writers) < 2:
                continue
            problem = "One request to the chat model holds the facts of two users."
            stored = sorted((write.event for write in by_user), key=lambda event: event.number)
            mixed = Violation(problem, [write.fact for write in by_user], [*stored, request])
            evidence.count(mixed if len(by_user) > 1 else None)
    return evidence
