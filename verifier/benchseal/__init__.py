"""Run an agent or a memory on LoCoMo, LongMemEval or BEAM in a sandbox, and get a score that anyone can check.

These few names are the whole Python API. The modules below them may change in any release.
"""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchseal.errors import BenchsealError, UsageError
from benchseal.version import __version__

if TYPE_CHECKING:
    from benchseal.scoring.comparison import Comparison
    from benchseal.scoring.report import Report

__all__ = ["BenchsealError", "Report", "__version__", "compare", "rows", "run", "verify"]


def run(**flags: Any) -> "Report":
    """`benchseal run`. A flag such as `--run-id` is `run_id`; docs/results.md has the few that differ."""
    from benchseal.base.config import validate
    from benchseal.commands.run import start
    from benchseal.spec import RunSpec

    given = {name: os.fspath(value) if isinstance(value, os.PathLike) else value for name, value in flags.items()}
    spec = validate(given, RunSpec, "benchseal.run")
    finished = start(spec)
    if spec.strict and finished.report.has_failures:
        raise BenchsealError(f"The run had failures, and `strict` allows none. The report in {finished.path} has them.")
    return finished.report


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


def __getattr__(name: str) -> object:
    """`Report` is imported on first use, so that `benchseal --help` stays instant."""
    if name != "Report":
        raise AttributeError(f"module 'benchseal' has no attribute '{name}'")
    from benchseal.scoring.report import Report

    return Report
