"""Put results side by side: two for `compare`, and any number of runs for `report`."""

from collections.abc import Sequence
from pathlib import Path

from benchseal.base import storage
from benchseal.base.textfiles import as_text
from benchseal.reporting.html.page import render
from benchseal.scoring.comparison import Comparison, compare
from benchseal.scoring.rollup import Rollup, roll_up
from benchseal.stored.folder import RunFolder
from benchseal.stored.pages import answers_of_runs
from benchseal.stored.reports import read_report, refresh_reports


def compare_paths(a: Path, b: Path, on: str | None, max_drop: float | None, dataset: str | None) -> Comparison:
    return compare(read_report(a, dataset), read_report(b, dataset), (_name(a), _name(b)), on, max_drop)


def _name(path: Path) -> str:
    """Enough of the path to tell two results apart, and nothing that belongs to this machine."""
    whole = path.absolute()
    return as_text(f"{whole.parent.name}/{whole.name}" if whole.name == "report.json" else whole.name)


def rollup(runs: Sequence[RunFolder], dataset: str | None = None) -> Rollup:
    """Each run's reports are rebuilt on the way. It goes by its id or, if two share one, by its path."""
    distinct = list({run.path.resolve(): run for run in runs}.values())
    ids = [run.record.id for run in distinct]
    names = ids if len(set(ids)) == len(ids) else [str(run.path) for run in distinct]
    return roll_up({name: refresh_reports(run, dataset) for name, run in zip(names, distinct, strict=True)})


def write_comparison_page(file: Path, comparison: Comparison, a: Path, b: Path, dataset: str | None) -> None:
    from benchseal.reporting.html.comparison import comparison_page, side_names

    reports = read_report(a, dataset), read_report(b, dataset)
    runs = {
        name: (RunFolder.open(path), report)
        for name, path, report in zip(side_names(comparison), (a, b), reports, strict=True)
        if (path / "run.json").exists() or not path.exists()  # the second is a run's id
    }
    storage.write(file, render(comparison_page(comparison, *reports, answers_of_runs(runs, dataset) if runs else None)))
