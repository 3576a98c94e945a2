"""`compare`: find the report of each side, whatever form it is in."""

from pathlib import Path

from pydantic import ConfigDict

from benchseal import limits
from benchseal.base import storage
from benchseal.base.textfiles import as_text, parse_json, read_text
from benchseal.errors import UsageError
from benchseal.scoring.comparison import Comparison, compare
from benchseal.scoring.report import Report


class _Printed(Report):
    """`verify --json` and `judge` add keys of their own to a report."""

    model_config = ConfigDict(extra="ignore")


def compare_paths(a: Path, b: Path, on: str, max_drop: float | None, dataset: str | None) -> Comparison:
    return compare(read_report(a, dataset), read_report(b, dataset), (_name(a), _name(b)), on, max_drop)


def read_report(path: Path, dataset: str | None) -> Report:
    """A run is added up anew, as its report.json may be missing or old. A file needs no dataset."""
    if not (path / "run.json").exists() and (file := path / "report.json" if path.is_dir() else path).exists():
        text = read_text(file, limits.RESULTS_BYTES)
        document = parse_json(text, str(file)) if text.lstrip().startswith("{") else None
        if not (isinstance(document, dict) and {"metric", "tasks"} <= document.keys()):
            raise UsageError(
                f"{file} is not a report. Give a run folder or a report.json; `benchseal verify FILE --json` "
                "prints one for any results."
            )
        return storage.parse(text.encode(errors="replace"), _Printed, str(file))

    from benchseal.stored.folder import RunFolder
    from benchseal.stored.reports import build_report, stored_verdicts

    folder = RunFolder.open(path)
    exam = folder.exam(dataset)
    return build_report(folder, exam, stored_verdicts(folder, exam))


def _name(path: Path) -> str:
    """Enough of the path to tell two results apart, and nothing that belongs to this machine."""
    whole = path.absolute()
    return as_text(f"{whole.parent.name}/{whole.name}" if whole.name == "report.json" else whole.name)
