"""Run an agent or a memory on LoCoMo, LongMemEval or BEAM in a sandbox, and get a score that anyone can check.

These few names are the whole Python API. The modules below them may change in any release.
"""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchseal.errors import BenchsealError, UsageError, suggest
from benchseal.version import __version__

if TYPE_CHECKING:
    from benchseal.guarantee.report import GuaranteeReport
    from benchseal.scoring.comparison import Comparison
    from benchseal.scoring.report import Report
    from benchseal.spec import RunSpec

__all__ = ["BenchsealError", "Report", "__version__", "compare", "guarantees", "rows", "run", "verify"]


def run(**flags: Any) -> "Report":
    """`benchseal run`. A flag such as `--run-id` is `run_id`; docs/results.md has the few that differ."""
    from benchseal.commands.run import start

    spec = _spec(flags, "benchseal.run")
    finished = start(spec)
    if spec.strict and finished.report.has_failures:
        raise BenchsealError(f"The run had failures, and `strict` allows none. The report in {finished.path} has them.")
    return finished.report


def guarantees(*, only: str | Iterable[str] = (), allow: str | Iterable[str] = (), **flags: Any) -> "GuaranteeReport":
    """`benchseal guarantees`, with its flags named as for `run`. A broken guarantee raises nothing: see `holds`."""
    from benchseal.cli.run_options import MEMORY_FIELDS
    from benchseal.guarantee.plan import plan_guarantees
    from benchseal.guarantee.run import run_guarantees

    known = (*MEMORY_FIELDS, "seed", "only", "allow")
    if unknown := next((name for name in flags if name not in known), None):
        raise UsageError(f"benchseal.guarantees takes no '{unknown}'. {suggest(unknown, known)}")
    only, allow = (names.replace(",", " ").split() if isinstance(names, str) else names for names in (only, allow))
    plan = plan_guarantees(_spec(flags, "benchseal.guarantees"), only, allow)
    return run_guarantees(plan, plan.new_folder())


def verify(path: str | os.PathLike[str], *, dataset: str | None = None, task_id: str | None = None) -> "Report":
    """Score one result again: answers, a run folder, a bundle or another tool's file."""
    from benchseal.commands.opening import OpenOptions, open_result

    with open_result([Path(path)], OpenOptions(dataset=dataset, task_id=task_id), "verify") as result:
        if reason := getattr(result.report, "unscored", None):
            raise BenchsealError(reason)
        return result.report


def compare(
    a: "str | os.PathLike[str] | Report",
    b: "str | os.PathLike[str] | Report",
    *,
    on: str | None = None,
    max_drop: float | None = None,
    dataset: str | None = None,
) -> "Comparison":
    """`benchseal compare`: B minus A. Each is a path, or a report that `run` or `verify` returned."""
    from benchseal.commands.compare import Side, compare_sides, open_side
    from benchseal.commands.opening import OpenOptions
    from benchseal.scoring.report import Report

    if max_drop is not None and not 0 <= max_drop < 1:
        raise UsageError(f"max_drop is {max_drop:g}. Scores run from 0 to 1, so write two points as 0.02.")
    with ExitStack() as opened:
        first, second = (
            Side(name, side)
            if isinstance(side, Report)
            else opened.enter_context(open_side(Path(side), OpenOptions(dataset=dataset)))
            for name, side in (("A", a), ("B", b))
        )
        return compare_sides(first, second, on, max_drop)[0]


def rows(path: str | os.PathLike[str], *, dataset: str | None = None) -> list[dict[str, Any]]:
    """A flat dict for each answer of a run, a bundle or another tool's results, ready for `pandas.DataFrame`."""
    from benchseal.commands.opening import OpenOptions, open_results
    from benchseal.commands.rows import flat_rows

    if not isinstance(path, str | os.PathLike):
        raise UsageError("benchseal.rows takes a path, since a report holds no answers. Give the run's folder.")
    with open_results([Path(path)], OpenOptions(dataset=dataset)) as results:
        return [row for result in results for row in flat_rows(result)]


def _spec(flags: dict[str, Any], function: str) -> "RunSpec":
    from benchseal.base.config import validate
    from benchseal.spec import RunSpec

    given = {name: os.fspath(value) if isinstance(value, os.PathLike) else value for name, value in flags.items()}
    return validate(given, RunSpec, function)


def __getattr__(name: str) -> object:
    """`Report` is imported on first use, so that `benchseal --help` stays instant."""
    if name != "Report":
        raise AttributeError(f"module 'benchseal' has no attribute '{name}'")
    from benchseal.scoring.report import Report

    return Report
