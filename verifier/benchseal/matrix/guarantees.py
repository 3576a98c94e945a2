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


def stored_guarantees(series: Series, experiment: str, plan: GuaranteePlan) -> GuaranteeReport | None:
    """The experiment's report, if it is finished and has tested what the plan asks for."""
    with suppress(BenchsealError):
        report = verify_guarantees(series.path / experiment / GUARANTEES)
        is_same = ({*report.guarantees, *report.rates}, report.allowed) == (set(plan.names), plan.allowed)
        return report if report.complete and is_same else None
    return None


def drop_guarantees(series: Series, experiment: str) -> None:
    shutil.rmtree(series.path / experiment / GUARANTEES, ignore_errors=True)


def new_guarantees(series: Series, experiment: str, plan: GuaranteePlan) -> GuaranteeReport | None:
    """Test them under the matrix's budget. None if that fails, since the other experiments go on."""
    if plan.setup.spec.seed is None:
        plan = replace(plan, seed=series.seed % 1_000_000)  # every memory gets the same facts
    say(f"Guarantees of {experiment}")
    drop_guarantees(series, experiment)
    try:
        with series.spending_off_the_record() as ledger:
            charged = replace(plan, setup=plan.setup.charged_to(ledger))
            return run_guarantees(charged, series.path / experiment / GUARANTEES)
    except InterruptError:
        raise
    except (BenchsealError, OSError) as error:
        say(f"The guarantees of {experiment} could not be tested. {error}")
        return None
