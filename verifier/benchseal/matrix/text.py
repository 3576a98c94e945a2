"""What a matrix adds to an estimate."""

from collections.abc import Mapping

from benchseal.base.words import dollars
from benchseal.reporting.blocks import Table
from benchseal.running.estimate import Estimate


def experiment_estimates(estimates: Mapping[str, Estimate]) -> Table:
    rows = [
        (
            name,
            f"{each.questions:,}",
            f"{each.usage.requests:,}",
            dollars(each.usage.cost_usd if each.usage.requests else 0),
        )
        for name, each in estimates.items()
    ]
    return Table(("experiment", "questions", "calls", "cost"), rows)
