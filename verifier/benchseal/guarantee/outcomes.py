"""Decide from a history which guarantees are kept."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from benchseal.guarantee.catalogue import FIRST_START, GUARANTEES, RATES, Guarantee, unmet_need
from benchseal.guarantee.checks.evidence import Evidence
from benchseal.guarantee.checks.timeline import Timeline
from benchseal.guarantee.history import Abilities, Event
from benchseal.guarantee.steps import Step, steps_of
from benchseal.model import Value
from benchseal.scoring.tables import grouped

_EXAMPLES = 3


class Example(Value):
    problem: str
    steps: tuple[Step, ...]


class Outcome(Value):
    """How one guarantee fared."""

    status: Literal["kept", "broken", "not_tested"]
    checks: int = 0
    violations: int = 0
    reason: str | None = None  # what is wrong, or why nothing could be shown
    example: tuple[Step, ...] = ()
    other_examples: tuple[Example, ...] = ()  # of other kinds of violation
    remarks: tuple[str, ...] = ()
    cut_short: bool = False  # the memory hung, crashed or raised, so a scenario did not reach its end


class Outcomes(Value):
    """All that follows from a history."""

    complete: bool  # no provider, store or sandbox failed
    guarantees: dict[str, Outcome]
    rates: dict[str, float | None]
    rate_remarks: dict[str, str]


def outcomes_of(history: Iterable[Event], names: Sequence[str]) -> Outcomes:
    timelines = {name: Timeline(events) for name, events in grouped(history, lambda event: event.scenario).items()}
    abilities = timelines[FIRST_START].abilities if FIRST_START in timelines else Abilities()
    rates, remarks = {}, {}
    for name in (name for name in RATES if name in names):
        reason = _why_unfinished(name, timelines)
        rate = None if reason else RATES[name].measure(timelines[name])
        rates[name] = rate.value if rate else None
        if remark := rate.remark if rate else reason:
            remarks[name] = remark
    guarantees = {name: _outcome(each, timelines, abilities) for name, each in GUARANTEES.items() if name in names}
    complete = FIRST_START in timelines and all(timeline.is_measured for timeline in timelines.values())
    return Outcomes(complete=complete, guarantees=guarantees, rates=rates, rate_remarks=remarks)


def _outcome(guarantee: Guarantee, timelines: Mapping[str, Timeline], abilities: Abilities) -> Outcome:
    if reason := _why_unfinished(FIRST_START, timelines):
        return Outcome(status="not_tested", reason=reason, cut_short=True)
    unmet = [unmet_need(scenario, abilities) for scenario in guarantee.scenarios]
    if all(unmet):
        return Outcome(status="not_tested", reason=" ".join(filter(None, unmet)))
    read = [timelines[name] for name in (*guarantee.scenarios, *guarantee.also_reads) if name in timelines]
    measured = [timeline for timeline in read if timeline.is_measured]
    evidence = guarantee.check(*measured) if measured else Evidence()
    remarks = tuple(evidence.remarks)
    if evidence.violations:
        return _broken(evidence)
    for scenario, need in zip(guarantee.scenarios, unmet, strict=True):
        if not need and (reason := _why_unfinished(scenario, timelines)):
            return Outcome(status="not_tested", reason=reason, cut_short=True)
    if evidence.doubt or not evidence.checks:
        reason = evidence.doubt or evidence.unproven
        return Outcome(status="not_tested", checks=evidence.checks, reason=reason, remarks=remarks)
    return Outcome(status="kept", checks=evidence.checks, remarks=remarks)


def _broken(evidence: Evidence) -> Outcome:
    """Each kind of problem is shown by its first violation."""
    shown = list(grouped(evidence.violations, lambda violation: violation.problem).items())[:_EXAMPLES]
    first, *others = (Example(problem=problem, steps=steps_of(violations[0])) for problem, violations in shown)
    return Outcome(
        status="broken",
        checks=evidence.checks,
        violations=len(evidence.violations),
        reason=first.problem,
        example=first.steps,
        other_examples=tuple(others),
        remarks=tuple(evidence.remarks),
    )


def _why_unfinished(scenario: str, timelines: Mapping[str, Timeline]) -> str | None:
    end = timelines[scenario].end if scenario in timelines else None
    if end is None:
        return "The run was stopped before this was tested."
    return None if end.outcome == "done" else end.error or "The test did not reach its end."
