"""The way in for `benchseal run`: check that the flags agree, and pick between a plain run and rounds.

Build the spec from only what the caller gave, since some defaults depend on what was left out. What a plain run does
not need is imported where it is used, as the first call waits for every import.
"""

from typing import TYPE_CHECKING

from benchseal.errors import UsageError
from benchseal.running.flags import with_implied_flags
from benchseal.running.plan import Plan, plan_run
from benchseal.running.run import Finished, run_plan
from benchseal.spec import RunSpec

if TYPE_CHECKING:
    from benchseal.running.estimate import Estimate


def start(spec: RunSpec) -> Finished:
    if not spec.rounds:
        return run_plan(_plan(spec))
    from benchseal.rounds.run import run_rounds

    return run_rounds(_plan(spec))


def dry_run(spec: RunSpec) -> "Estimate":
    from benchseal.rounds.run import estimate_rounds
    from benchseal.running.estimate import estimate

    if spec.debug:
        raise UsageError("--dry-run only counts calls. To debug at no cost, drop it and give --model mock.")
    return (estimate_rounds if spec.rounds else estimate)(_plan(spec))


def _plan(spec: RunSpec) -> Plan:
    if spec.improver != "none":
        from benchseal.rounds.improver import load_improver

        load_improver(spec.improver)
    spec = with_implied_flags(spec)
    if not spec.from_run:
        return plan_run(spec)
    from benchseal.rounds.from_run import plan_from_run

    return plan_from_run(spec.from_run, spec)
