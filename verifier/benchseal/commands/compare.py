"""Put results side by side: two for `compare`, and any number of runs for `report`."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchseal.base import storage
from benchseal.base.textfiles import as_text
from benchseal.reporting.html.page import render
from benchseal.scoring.comparison import Comparison
from benchseal.scoring.report import Report
from benchseal.scoring.rollup import Rollup, roll_up
from benchseal.stored.folder import RunFolder
from benchseal.stored.pages import answers_of_runs
from benchseal.stored.reports import current_report, read_report, refresh_reports


class OpenResult(NamedTuple):
    name: str
    report: Report
    run: RunFolder | None = None


def open_result(path: Path, dataset: str | None) -> OpenResult:
    """A run, or a report.json, which needs no dataset."""
    if not (path / "run.json").exists() and (file := path / "report.json" if path.is_dir() else path).exists():
        return OpenResult(_name(path), read_report(file))
    run = RunFolder.open(path, dataset)
    return OpenResult(_name(path), current_report(run), run)


def _name(path: Path) -> str:
    """Enough of the path to tell two results apart, and nothing that belongs to this machine."""
    whole = path.absolute()
    return as_text(f"{whole.parent.name}/{whole.name}" if whole.name == "report.json" else whole.name)


def rollup(runs: Sequence[RunFolder]) -> Rollup:
    """Each run's reports are rebuilt on the way. It goes by its id or, if two share one, by its path."""
    distinct = list({run.path.resolve(): run for run in runs}.values())
    ids = [run.record.id for run in distinct]
    names = ids if len(set(ids)) == len(ids) else [str(run.path) for run in distinct]
    return roll_up({name: refresh_reports(run) for name, run in zip(names, distinct, strict=True)})


def write_comparison_page(file: Path, comparison: Comparison, a: OpenResult, b: OpenResult) -> None:
    from benchseal.reporting.html.comparison import comparison_page, side_names

    sides = zip(side_names(comparison), (a, b), strict=True)
    runs = {name: (side.run, side.report) for name, side in sides if side.run}
    page = comparison_page(comparison, a.report, b.report, answers_of_runs(runs) if runs else None)
    storage.write(file, render(page))
