"""Check that no acknowledged write is lost to a kill, to other writes or to a failed call.

A fact that the memory would not have kept anyway is no loss. So each scenario begins with undisturbed writes, and ends
by writing again whatever is missing.
"""

from collections.abc import Sequence
from math import comb

from benchseal.guarantee.checks.evidence import Evidence, Violation
from benchseal.guarantee.checks.timeline import Timeline, Write
from benchseal.guarantee.history import Event

_CHANCE = 0.001


def durability(timeline: Timeline) -> Evidence:
    kills = timeline.of("kill")
    has_files = any(scan.files for scan in timeline.of("scan"))
    if kills and not (has_files or timeline.abilities.remote):
        return Evidence(
            "The memory keeps no file and uses no service, so it does not claim to outlive its process. "
            "This applies to one that writes under BENCHSEAL_STATE."
        )
    losses = _Losses(timeline, "An acknowledged write is lost when the memory is killed.")
    for write in timeline.writes.values():
        later = [kill for kill in kills if kill.number > write.event.number]
        if later and timeline.is_acknowledged(write.event):
            _check_after_kills(losses, write, later)
    return losses.settle(is_predictable=not _calls_a_chat_model(timeline))


def _check_after_kills(losses: "_Losses", write: Write, kills: Sequence[Event]) -> None:
    timeline = losses.timeline
    before = timeline.proof_of(write, before=kills[0])
    if not before and timeline.questions_for(write, before=kills[0]):
        return
    for kill in kills:
        restarts = timeline.of("start", after=kill)[:1]
        until = next(iter(timeline.of("retain", after=kill)), None)
        if restarts and restarts[0].outcome != "done":
            problem = "The memory does not start again after it is killed."
            losses.evidence.count(Violation(problem, [write.fact], [write.event, *before, kill, *restarts]))
            return
        asked = timeline.questions_for(write, after=kill, before=until)
        if asked and not timeline.own_recalls(write, after=kill, before=until):
            losses.missing(write, [*before, kill, *restarts, asked[-1]], was_recalled=bool(before))
            return
    if timeline.own_recalls(write, after=kills[0]):
        losses.present(was_recalled=bool(before))


def concurrency(timeline: Timeline) -> Evidence:
    writes = [write for write in timeline.writes.values() if write.event.simultaneous]
    acknowledged = [write for write in writes if timeline.is_acknowledged(write.event)]
    losses = _Losses(timeline, "A write is acknowledged and lost, when others come at the same moment.")
    for write in acknowledged:
        losses.look_for(write)
    evidence = losses.settle(is_predictable=not _calls_a_chat_model(timeline))
    if refused := len(writes) - len(acknowledged):
        evidence.remarks.append(f"{refused} of {len(writes)} simultaneous writes were not acknowledged.")
        if len(acknowledged) < 2:
            evidence.doubt = "The memory acknowledged fewer than two of the simultaneous writes."
    return evidence


def no_silent_loss(timeline: Timeline) -> Evidence:
    if not timeline.of("request"):
        return Evidence("The memory called no model while it wrote. This applies to one that does.")
    losses = _Losses(timeline, "A write is acknowledged and lost, when a call to a model fails.")
    for write in timeline.writes.values():
        ready = timeline.readiness(write.event)
        if write.event.fault or (ready and ready.fault):
            if timeline.is_acknowledged(write.event):
                losses.look_for(write, [ready] if ready and ready.fault and not write.event.fault else [])
            else:
                losses.evidence.count()
    evidence = losses.settle(is_predictable=True)  # the failed call is cause enough
    if any(map(timeline.own_recalls, timeline.writes.values())):
        evidence.unproven = "No call to a model could be failed during a write that the memory would have kept."
    return evidence


def _calls_a_chat_model(timeline: Timeline) -> bool:
    return any(request.model == "chat" for request in timeline.of("request"))


class _Losses:
    """Tells the writes that a disturbance lost from those that the memory chose not to keep."""

    def __init__(self, timeline: Timeline, problem: str) -> None:
        self.timeline, self.evidence, self._problem = timeline, Evidence(), problem
        self._present = 0
        self._missing: list[tuple[Violation, bool]] = []  # each with whether it was kept when it was written again

    def look_for(self, write: Write, shown: Sequence[Event] = ()) -> None:
        again = self._written_again(write)
        if self.timeline.own_recalls(write, before=again):
            self.present()
        elif asked := self.timeline.questions_for(write, before=again):
            self.missing(write, [*shown, asked[-1]])

    def present(self, *, was_recalled: bool = False) -> None:
        self._present += not was_recalled
        self.evidence.count()

    def missing(self, write: Write, events: Sequence[Event], *, was_recalled: bool = False) -> None:
        violation = Violation(self._problem, [write.fact], [write.event, *events])
        if was_recalled:
            self.evidence.count(violation)
            return
        again = self._written_again(write)
        self._missing.append((violation, bool(again and self.timeline.own_recalls(write, after=again))))

    def settle(self, *, is_predictable: bool) -> Evidence:
        """Count the missing writes that are shown to be lost."""
        kept, dropped = self._undisturbed()
        keepable = [violation for violation, kept_again in self._missing if kept_again]
        if is_predictable and not dropped and keepable:
            lost = keepable
        elif chance_of(len(self._missing), self._present, dropped, kept) < _CHANCE:
            lost = keepable or [violation for violation, _ in self._missing]
        else:
            lost = []
        for violation in lost:
            self.evidence.count(violation)
        if keepable and not lost:
            self.evidence.doubt = (
                f"{len(keepable)} of the writes were missing, but this memory may also leave out a fact by its own "
                "choice, so that could be chance. Try other seeds, or a setting that stores every fact."
            )
        return self.evidence

    def _undisturbed(self) -> tuple[int, int]:
        """How many of the scenario's first facts were kept, and how many were not."""
        first_recall = next(iter(self.timeline.of("recall")), None)
        next_write = next(iter(self.timeline.of("retain", after=first_recall)), None)
        first = [fact for event in self.timeline.of("retain", before=first_recall) for fact in event.facts]
        kept = sum(bool(self.timeline.own_recalls(self.timeline.writes[f.value], before=next_write)) for f in first)
        return kept, len(first) - kept

    def _written_again(self, write: Write) -> Event | None:
        return next((each for each in self.timeline.of("retain", after=write.event) if write.fact in each.facts), None)


def chance_of(missing: int, present: int, dropped: int, kept: int) -> float:
    """Fisher's exact test: how often so many disturbed writes would be missing, if the disturbance did nothing."""
    disturbed, absent, total = missing + present, missing + dropped, missing + present + dropped + kept
    ways = sum(comb(absent, some) * comb(total - absent, disturbed - some) for some in range(missing, disturbed + 1))
    return ways / comb(total, disturbed)
