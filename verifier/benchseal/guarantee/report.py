"""report.json of the guarantees."""

import shlex
from typing import Literal

from benchseal.gateway.usage import Usage
from benchseal.guarantee.catalogue import GUARANTEES
from benchseal.guarantee.outcomes import Outcomes
from benchseal.model import Stored
from benchseal.scoring.findings import Finding

FILE = "report.json"


class GuaranteeReport(Outcomes, Stored):
    """Which guarantees a memory keeps."""

    kind: Literal["guarantees"] = "guarantees"
    holds: bool
    interrupted: bool = False  # by a signal
    id: str
    memory: str
    seed: int
    allowed: tuple[str, ...] = ()  # broken guarantees that do not fail the command
    command: tuple[str, ...]  # that repeats the run, without --only and --seed
    signature: str
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    usage: Usage
    history_sha256: str
    benchseal: str

    def named(self, status: str) -> list[str]:
        return [name for name, outcome in self.guarantees.items() if outcome.status == status]

    def statuses(self) -> dict[str, str]:
        return {name: outcome.status.replace("_", " ") for name, outcome in self.guarantees.items()}

    def repeat_command(self, name: str) -> str:
        """It also names the guarantee whose scenario showed the violation, if that is another's."""
        scenarios = {step.scenario for step in self.guarantees[name].example} - set(GUARANTEES[name].scenarios)
        return shlex.join([*self.command, "--only", ",".join([name, *scenarios]), "--seed", str(self.seed)])

    def __repr__(self) -> str:
        return f"<Guarantees of {self.memory}: {tally(self)}>"


def holds(outcomes: Outcomes, allowed: tuple[str, ...]) -> bool:
    """Nothing outside the memory failed, something was tested, and whatever is broken is allowed to be."""
    statuses = {name: outcome.status for name, outcome in outcomes.guarantees.items()}
    tested = [status != "not_tested" for status in statuses.values()] or [
        rate is not None for rate in outcomes.rates.values()
    ]
    broken = {name for name, status in statuses.items() if status == "broken"}
    return outcomes.complete and any(tested) and broken <= set(allowed)


def tally(report: GuaranteeReport) -> str:
    numbers = {status: len(report.named(status)) for status in ("broken", "kept", "not_tested")}
    counted = [f"{number} {status.replace('_', ' ')}" for status, number in numbers.items() if number]
    return ", ".join(counted) or "only rates"
