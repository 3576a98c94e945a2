"""Test the guarantees of an experiment's memory, as a part of its matrix."""

import shutil
from contextlib import suppress
from dataclasses import replace

from benchseal.base.concurrency import InterruptError
from benchseal.base.console import say
from benchseal.errors import BenchsealError
from benchseal.guarantee.folder import verify_guarantees
from benchseal.guarantee.plan import GuaranteePlan
from benchseal.guarantee.report import GuaranteeReport
from benchseal.guarantee.run import run_guarantees
from benchseal.matrix.folder import GUARANTEES
from benchseal.running.series import Series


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
        with series.spending_off_the_record() as ledger:
            charged = replace(plan, setup=plan.setup.charged_to(ledger))
            return run_guarantees(charged, series.path / experiment / GUARANTEES)
    except InterruptError:
        raise
    except (BenchsealError, OSError) as error:
        say(f"The guarantees of {experiment} could not be tested. {error}")
        return None
