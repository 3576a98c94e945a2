"""Tell in a report what was reused from what was paid. Its other figures are those of a run that reused nothing."""

from collections.abc import Iterable
from math import inf

from benchseal.base.words import count, dollars
from benchseal.datasets.selection import Selection
from benchseal.gateway.record import Phase, read_calls
from benchseal.gateway.usage import Usage
from benchseal.judging.folder import read_judges
from benchseal.scoring.report import MemoryFigures, Report, ReusedCalls
from benchseal.stored.folder import RunFolder

_UNTIMED = "An earlier release recorded some reused calls without their time, so the times that need it are left out."


def with_reused_calls(report: Report, folder: RunFolder, selection: Selection) -> Report:
    if not (source := folder.record.reused_calls):
        return report
    records = [attempt.calls for _, attempt in folder.attempts(selection)]
    records += [judge.calls for _, judge in read_judges(folder.path)]
    reused, paid, skipped = Usage(), Usage(), 0.0
    untimed: set[Phase] = set()
    for record in records:
        ingest = []
        for call in read_calls(record):
            if not (call.origin and call.origin.reused):
                paid += call.usage
                continue
            reused += call.usage
            if not call.origin.waited:
                untimed.add(call.phase)
            elif call.phase == "prepare":
                ingest.append(call.origin.waited)
        skipped += _length_together(ingest)
    memory = report.memory and _as_first_timed(report.memory, skipped, untimed)
    summary = ReusedCalls(run=source, reused=reused, paid=paid)
    notes = [_in_words(summary), *([_UNTIMED] if memory and untimed & {"prepare", "answer"} else [])]
    return report.model_copy(update={"reused_calls": summary, "memory": memory}).with_notes(*notes)


def _length_together(spans: Iterable[tuple[float, float]]) -> float:
    """Calls that overlapped share their time."""
    length, covered = 0.0, -inf
    for start, end in sorted(spans):
        length, covered = length + max(0.0, end - max(start, covered)), max(covered, end)
    return length


def _as_first_timed(memory: MemoryFigures, skipped: float, untimed: set[Phase]) -> MemoryFigures:
    """An ingest got its reused replies at once. While answering they were held back, so those times stand."""
    ingest = None if memory.ingest_seconds is None or "prepare" in untimed else memory.ingest_seconds + skipped
    unknown = ("recall_p50_seconds", "recall_p95_seconds") if "answer" in untimed else ()
    return memory.model_copy(update={"ingest_seconds": ingest, **dict.fromkeys(unknown)})


def _in_words(calls: ReusedCalls) -> str:
    paid = f"This run paid for {count(calls.paid.requests, 'call')}"
    paid += f", at a cost of {dollars(calls.paid.cost_usd)}." if calls.paid.requests else "."
    if not calls.reused.requests:
        return (
            f"No call was reused from {calls.run}: that takes the same request, backend, task and trial, "
            f"and a usable reply that is not a mock's. {paid}"
        )
    return (
        f"Reused from {calls.run}: {count(calls.reused.requests, 'call')}, first made at a cost of "
        f"{dollars(calls.reused.cost_usd)}. {paid} All other figures count reused calls at their first cost and time."
    )
