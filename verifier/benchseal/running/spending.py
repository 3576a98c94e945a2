"""One budget over several runs: what their records have spent, and what that leaves for the next."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchseal.base.console import say
from benchseal.gateway.record import charged_in, usage_in
from benchseal.running.plan import Plan


def records_of_calls(run: Path) -> list[Path]:
    return [*run.glob("attempts/*/*/calls.jsonl"), *run.glob("judges/*/calls.jsonl")]


def within_budget(plan: Plan, spent_elsewhere: Sequence[Path]) -> Plan:
    """The plan with only that part of its budget which the calls on those records have left."""
    if (cap := plan.spec.budget) is None or not any(path.exists() for path in spent_elsewhere):
        return plan
    if (spent := usage_in(spent_elsewhere)).requests and spent.cost_usd is None:
        left = 0.0
        say("The cost of an earlier call is unknown, so none of the budget is certain to be left.")
    else:
        left = max(0.0, round(cap - charged_in(spent_elsewhere), 10))
        say(f"Of the budget of ${cap:g}, ${left:g} is left for the next step.")
    return replace(plan, spec=plan.spec.model_copy(update={"budget": left}))
