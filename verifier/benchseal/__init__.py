"""Run an agent or a memory on LoCoMo, LongMemEval or BEAM in a sandbox, and get a score that anyone can check.

These few names are the whole Python API. The modules below them may change in any release.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchseal.errors import BenchsealError
from benchseal.version import __version__

if TYPE_CHECKING:
    from benchseal.scoring.report import Report

__all__ = ["BenchsealError", "Report", "__version__", "run", "verify"]


def run(**flags: Any) -> "Report":
    """`benchseal run`. A flag such as `--run-id` is `run_id`; docs/python.md has the few that differ."""
    from benchseal.base.config import validate
    from benchseal.commands.run import start
    from benchseal.model import RunSpec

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


def __getattr__(name: str) -> object:
    """`Report` is imported on first use, so that `benchseal --help` stays instant."""
    if name != "Report":
        raise AttributeError(f"module 'benchseal' has no attribute '{name}'")
    from benchseal.scoring.report import Report

    return Report
