"""Run an agent or a memory on LoCoMo, LongMemEval or BEAM in a sandbox, and get a score that anyone can check.

These few names are the whole Python API. The modules below them may change in any release.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchseal.errors import BenchsealError, UsageError, suggest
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
    from benchseal.commands.verify import ImportOptions, read_results

    return read_results([Path(path)], ImportOptions(dataset=dataset, task_id=task_id)).report


def compare(
    a: "str | os.PathLike[str] | Report",
    b: "str | os.PathLike[str] | Report",
    *,
    on: str | None = None,
    max_drop: float | None = None,
    dataset: str | None = None,
) -> "Comparison":
    """`benchseal compare`: B minus A. Each is a path, or a report that `run` or `verify` returned."""
    from benchseal.commands.compare import compare_paths, open_result
    from benchseal.commands.verify import ImportOptions
    from benchseal.scoring import comparison
    from benchseal.scoring.measures import MEASURES
    from benchseal.scoring.report import Report

    if on and on not in MEASURES:
        raise UsageError(f"There is no measure '{on}'. {suggest(on, MEASURES)}")
    if max_drop is not None and not 0 <= max_drop < 1:
        raise UsageError(f"max_drop is {max_drop:g}. Scores run from 0 to 1, so write two points as 0.02.")
    options = ImportOptions(dataset=dataset)
    if not isinstance(a, Report) and not isinstance(b, Report):
        return compare_paths((Path(a), Path(b)), options, on, max_drop)[0]
    first, second = (side if isinstance(side, Report) else open_result(Path(side), options).report for side in (a, b))
    return comparison.compare(first, second, on=on, max_drop=max_drop)


def rows(path: str | os.PathLike[str], *, dataset: str | None = None) -> list[dict[str, Any]]:
    """A flat dict for each answer of a run, a bundle or another tool's results, ready for `pandas.DataFrame`."""
    from benchseal.commands.rows import rows_of
    from benchseal.commands.verify import ImportOptions

    if not isinstance(path, str | os.PathLike):
        raise UsageError("benchseal.rows takes a path, since a report holds no answers. Give the run's folder.")
    return rows_of(Path(path), ImportOptions(dataset=dataset))


def __getattr__(name: str) -> object:
    """`Report` is imported on first use, so that `benchseal --help` stays instant."""
    if name != "Report":
        raise AttributeError(f"module 'benchseal' has no attribute '{name}'")
    from benchseal.scoring.report import Report

    return Report
