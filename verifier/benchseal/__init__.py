"""Run an agent or a memory on LoCoMo, LongMemEval or BEAM in a sandbox, and get a score that anyone can check.

These few names are the whole Python API. The modules below them may change in any release.
"""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from benchseal.errors import BenchsealError, UsageError, suggest
from benchseal.version import __version__

if TYPE_CHECKING:
    from benchseal.commands.compare_matrices import MatrixComparison
    from benchseal.commands.matrix import MatrixRollup
    from benchseal.guarantee.report import GuaranteeReport
    from benchseal.scoring.comparison import Comparison
    from benchseal.scoring.report import Report
    from benchseal.spec import RunSpec

__all__ = ["BenchsealError", "Report", "__version__", "compare", "guarantees", "rows", "run", "verify"]


@overload
def run(*, config: str | os.PathLike[str], **flags: Any) -> "MatrixRollup": ...
@overload
def run(**flags: Any) -> "Report": ...
def run(**flags: Any) -> "Report | MatrixRollup":
    """`benchseal run`. A flag such as `--run-id` is `run_id`; docs/results.md has the few that differ.

    With `config` it runs that matrix, and returns the rollup of its runs, with their `guarantees`.
    """
    from benchseal.commands.matrix import MatrixRollup
    from benchseal.commands.run import start
    from benchseal.matrix.run import run_matrix

    config = flags.pop("config", None)
    spec = _spec(flags, "benchseal.run")
    made: Report | MatrixRollup
    if config:
        matrix = run_matrix(Path(config), spec)
        made = MatrixRollup(**dict(matrix.rollup), guarantees=matrix.guarantees)
        path, reports = matrix.path, matrix.reports
    else:
        finished = start(spec)
        made, path, reports = finished.report, finished.path, [finished.report]
    if spec.strict and any(report.has_failures for report in reports):
        raise BenchsealError(f"The run had failures, and `strict` allows none. The report in {path} has them.")
    return made


def guarantees(*, only: str | Iterable[str] = (), allow: str | Iterable[str] = (), **flags: Any) -> "GuaranteeReport":
    """`benchseal guarantees`, with its flags named as for `run`. A broken guarantee raises nothing: see `holds`."""
    from benchseal.cli.run_options import MEMORY_FIELDS
    from benchseal.guarantee.plan import plan_guarantees
    from benchseal.guarantee.run import run_guarantees

    known = (*MEMORY_FIELDS, "seed", "jobs", "only", "allow")
    if unknown := next((name for name in flags if name not in known), None):
        raise UsageError(f"benchseal.guarantees takes no '{unknown}'. {suggest(unknown, known)}")
    only, allow = (names.replace(",", " ").split() if isinstance(names, str) else names for names in (only, allow))
    plan = plan_guarantees(_spec(flags, "benchseal.guarantees"), only, allow)
    return run_guarantees(plan, plan.new_folder())


def verify(
    path: str | os.PathLike[str], *, dataset: str | None = None, task_id: str | None = None
) -> "Report | MatrixRollup | GuaranteeReport":
    """Score one result again: answers, a run folder, a bundle or another tool's file. A matrix gives its rollup."""
    from benchseal.commands.matrix import MatrixRollup
    from benchseal.commands.opening import OpenOptions, open_all
    from benchseal.imported.report import ImportedReport
    from benchseal.scoring.rollup import roll_up

    with open_all([_path(path, "verify")], OpenOptions(dataset=dataset, task_id=task_id), "verify") as opened:
        if opened.has_matrix:
            rollup = roll_up({result.name: result.report for result in opened.results})
            return MatrixRollup(**dict(rollup), guarantees=opened.guarantees)
        if len(opened.guarantees) == 1 and not opened.results:
            return next(iter(opened.guarantees.values()))
        report = opened.only_result().report
    if isinstance(report, ImportedReport) and report.unscored:
        raise BenchsealError(report.unscored)
    return report


def compare(
    a: "str | os.PathLike[str] | Report",
    b: "str | os.PathLike[str] | Report",
    *,
    on: str | None = None,
    max_drop: float | None = None,
    dataset: str | None = None,
) -> "Comparison | MatrixComparison":
    """`benchseal compare`: B minus A. Each is a path, or a report that `run` or `verify` returned."""
    from benchseal.commands.compare import Compared, Criteria, Side, open_side
    from benchseal.commands.compare_matrices import compare_any
    from benchseal.commands.opening import OpenOptions
    from benchseal.scoring.report import Report

    with ExitStack() as opened:
        first, second = (
            Side(name, side)
            if isinstance(side, Report)
            else opened.enter_context(open_side(_path(side, "compare"), OpenOptions(dataset=dataset)))
            for name, side in (("A", a), ("B", b))
        )
        found = compare_any(first, second, Criteria(on, max_drop))
    return found.comparison if isinstance(found, Compared) else found


def rows(path: str | os.PathLike[str], *, dataset: str | None = None) -> list[dict[str, Any]]:
    """A flat dict for each answer of any result, or of a matrix, ready for `pandas.DataFrame`."""
    from benchseal.commands.opening import OpenOptions, open_results
    from benchseal.commands.rows import flat_rows

    with open_results([_path(path, "rows")], OpenOptions(dataset=dataset)) as results:
        return [row for result in results for row in flat_rows(result)]


def _path(given: object, function: str) -> Path:
    if not isinstance(given, str | os.PathLike):
        kind = type(given).__name__
        raise UsageError(f"benchseal.{function} takes a path here, since a {kind} holds no answers. Give the folder.")
    return Path(given)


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
