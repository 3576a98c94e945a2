"""The way in for `benchseal run`: check that the flags agree, and pick between a plain run and rounds.

Build the spec from only what the caller gave, since some defaults depend on what was left out.
"""

from benchseal.errors import UsageError
from benchseal.rounds.from_run import plan_from_run
from benchseal.rounds.improver import load_improver
from benchseal.rounds.run import estimate_rounds, run_rounds
from benchseal.running.estimate import Estimate, estimate
from benchseal.running.flags import with_implied_flags
from benchseal.running.plan import Plan, plan_run
from benchseal.running.run import Finished, run_plan
from benchseal.spec import RunSpec


def start(spec: RunSpec) -> Finished:
    return (run_rounds if spec.rounds else run_plan)(_plan(spec))


def dry_run(spec: RunSpec) -> Estimate:
    if spec.debug:
        raise UsageError("--dry-run only counts calls. To debug at no cost, drop it and give --model mock.")
    return (estimate_rounds if spec.rounds else estimate)(_plan(spec))


def _plan(spec: RunSpec) -> Plan:
    if spec.improver != "none":
        load_improver(spec.improver)
    spec = with_implied_flags(spec)
    return plan_from_run(spec.from_run, spec) if spec.from_run else plan_run(spec)
