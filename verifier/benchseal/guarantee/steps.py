"""Put the events of a violation into plain words."""

import re
from collections.abc import Sequence

from benchseal.base.words import shorten
from benchseal.guarantee.checks.evidence import Violation
from benchseal.guarantee.checks.timeline import hits_with
from benchseal.guarantee.history import Event, Fact, Fault
from benchseal.model import Value


class Step(Value):
    """One operation of an example. Its scenario and number find it in the history."""

    scenario: str
    number: int
    user: str | None
    text: str


def steps_of(violation: Violation) -> tuple[Step, ...]:
    shows_sessions = any(event.operation == "forget_session" for event in violation.events)
    return tuple(
        Step(
            scenario=event.scenario,
            number=event.number,
            user=event.user,
            text=_in_words(event, violation.facts, shows_sessions),
        )
        for event in violation.events
    )


def name_of(user: str | None) -> str:
    """A user's name, in quotes where it would not read as one."""
    name = shorten(user or "", 40)
    return name if re.fullmatch(r"[a-z0-9]+([-_][a-z0-9]+)*", name, re.IGNORECASE) else f"“{name}”"


def _in_words(event: Event, facts: Sequence[Fact], shows_sessions: bool) -> str:
    user = name_of(event.user)
    match event.operation:
        case "retain":
            return f"{user} {_stores(event, facts, shows_sessions)}."
        case "recall":
            return f"{user} asks “{event.question} …” and {_gets(event, facts[0])}."
        case "wait_ready":
            return f"wait_ready() returns{_despite(event.fault)}."
        case "forget_user":
            return f"The memory is told to forget {user}."
        case "forget_session":
            return f"The memory is told to forget {event.session} of {user}."
        case "kill":
            return "The memory is killed with kill -9."
        case "start":
            return f"The memory does not start again. {event.error}" if event.error else "The memory is restarted."
        case "scan":
            return f"{facts[0].value} is still in {_places(event, facts[0])}."
        case _:
            model = "chat model" if event.model == "chat" else "embedding model"
            values = " and ".join(fact.value for fact in facts)
            return f"The memory sends {values} to the {model}{f', while it serves {user}' if event.user else ''}."


def _stores(retain: Event, facts: Sequence[Fact], shows_sessions: bool) -> str:
    fact = next((fact for fact in facts if fact in retain.facts), None)
    what = f"“{fact.text.removesuffix('.')}”" if fact else "something new"
    where = f" in {retain.session}" if shows_sessions else ""
    when = " at the same moment as other writes" if retain.simultaneous else ""
    return f"stores {what}{where}{when}{f', with no error{_despite(retain.fault)}' if retain.fault else ''}"


def _despite(fault: Fault | None) -> str:
    if fault is None:
        return ""
    if fault.malformed:
        return " although the chat model's reply is malformed"
    return f" although its {fault.model} calls fail{f' from call {fault.after + 1} on' if fault.after else ''}"


def _gets(recall: Event, fact: Fact) -> str:
    if recall.error:
        return f"the memory fails: {shorten(recall.error, 200).rstrip('.')}"
    return f"gets {fact.value}" if hits_with(fact, recall) else f"does not get {fact.value}"


def _places(scan: Event, fact: Fact) -> str:
    tables: dict[str, list[str]] = {}
    for place in scan.places:
        if place.live and fact.value in place.values:
            tables.setdefault(place.file, []).extend([place.table] if place.table else [])
    named = [
        f"the table{'s' * (len(names) > 1)} {' and '.join(names)} of {file}" if names else f"the file {file}"
        for file, names in tables.items()
    ]
    return ", and in ".join(named[:3])
