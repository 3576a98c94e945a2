"""What a check found."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from benchseal.guarantee.history import Event, Fact

NOTHING_RECALLED = (
    "The memory recalled none of the facts that it was given. A check needs hits that hold the text of a fact."
)


@dataclass(frozen=True)
class Violation:
    """The few events that show a problem with some facts. The last event is the wrong one."""

    problem: str
    facts: Sequence[Fact]
    events: Sequence[Event]


@dataclass
class Evidence:
    """How many checks could have failed, and those that did."""

    unproven: str = NOTHING_RECALLED  # why there are no checks, if there are none
    checks: int = 0
    violations: list[Violation] = field(default_factory=list)
    doubt: str | None = None  # why it cannot be called kept, although no check failed
    remarks: list[str] = field(default_factory=list)

    def count(self, violation: Violation | None = None) -> None:
        self.checks += 1
        if violation:
            self.violations.append(violation)
