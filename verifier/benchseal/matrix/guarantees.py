"""Test the guarantees of an experiment's memory, as a part of its matrix."""

import shutil
from contextlib import suppress
from dataclasses import replace

from benchseal.base.concurrency import InterruptError
from benchseal.base.console import say
from benchseal.errors import BenchsealError
from benchseal.gateway.ledger import Ledger
from benchseal.gateway.usage import Usage
from benchseal.guarantee.folder import verify_guarantees
from benchseal.guarantee.plan import GuaranteePlan
from benchseal.guarantee.report import GuaranteeReport
from benchseal.guarantee.run import run_guarantees
from benchseal.matrix.folder import GUARANTEES
from benchseal.running.series import Series


class _StoringLedger(Ledger):
    """Stores each call's cost in the series as it ends. Guarantees keep no calls from which to count after a kill."""

    def __init__(self, series: Series) -> None:
        super().__init__(series.ledger.cap)
        self.spent, self._series = series.ledger.spent, series

    def add(self, usage: Usage, assumed_usd: float = 0.0) -> None:
        super().add(usage, assumed_usd)
        if dollars := (usage.cost_usd or 0.0) + assumed_usd:
            self._series.spend_off_the_record(dollars)


def kept_guarantees(series: Series, experiment: str, plan: GuaranteePlan, is_new: bool) -> GuaranteeReport | None:
    """The experiment's report, if it is finished and has tested what the plan asks for. Any other is deleted.

    `is_new` says that one of its runs is made anew, perhaps with another memory.
    """
    folder = series.path / experiment / GUARANTEES
    with suppress(BenchsealError):
        report = verify_guarantees(folder)
        is_same = ({*report.guarantees, *report.rates}, report.allowed) == (set(plan.names), plan.allowed)
        if report.complete and is_same and not is_new:
            return report
    shutil.rmtree(folder, ignore_errors=True)
    return None


def new_guarantees(series: Series, experiment: str, plan: GuaranteePlan) -> GuaranteeReport | None:
    """Test them under the matrix's budget. None if that fails, since the other experiments go on."""
    if plan.setup.spec.seed is None:
        plan = replace(plan, seed=series.seed % 1_000_000)  # every memory gets the same facts
    say(f"Guarantees of {experiment}")
    try:
        charged = replace(plan, setup=plan.setup.charged_to(_StoringLedger(series)))
        return run_guarantees(charged, series.path / experiment / GUARANTEES)
    except InterruptError:
        raise
    except (BenchsealError, OSError) as error:
        say(f"The guarantees of {experiment} could not be tested. {error}")
        return None
