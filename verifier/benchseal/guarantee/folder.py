"""Write the folder of a test of guarantees, open it, and check it again from its history."""

from contextlib import suppress
from pathlib import Path

from benchseal.base import storage
from benchseal.errors import BenchsealError
from benchseal.guarantee import history, report
from benchseal.guarantee.catalogue import known_names
from benchseal.guarantee.history import Event, read_history
from benchseal.guarantee.outcomes import Outcomes, outcomes_of
from benchseal.guarantee.report import GuaranteeReport

_LINE_BYTES = 4096


def is_guarantee_folder(path: Path) -> bool:
    """Also true of the report or the history in such a folder. Another tool's file of that name has other keys."""
    with suppress(OSError), (_folder_of(path) / history.FILE).open("rb") as file:
        first = file.readline(_LINE_BYTES)
        return b'"scenario"' in first and b'"operation"' in first
    return False


def write_report(folder: Path, written: GuaranteeReport) -> None:
    from benchseal.guarantee.page import guarantee_page

    storage.save(folder / report.FILE, written)
    storage.write(folder / "report.html", guarantee_page(written))


def verify_guarantees(path: Path) -> GuaranteeReport:
    """The stored report, once every status, count, example and rate in it has been worked out again."""
    folder = _folder_of(path)
    if not (folder / report.FILE).is_file():
        raise BenchsealError(f"{folder} has no {report.FILE}, so its test did not finish. Run it again.")
    stored = storage.load(folder / report.FILE, GuaranteeReport)
    if storage.sha256_of_file(folder / history.FILE) != stored.history_sha256:
        raise BenchsealError(f"{folder / history.FILE} is not the history that the report was made from. Restore it.")
    events = read_history(folder / history.FILE)
    _check_numbers(events, folder / history.FILE)
    again = outcomes_of(events, known_names([*stored.guarantees, *stored.rates], with_rates=True))
    differing = [name for name, outcome in stored.guarantees.items() if again.guarantees.get(name) != outcome]
    differing += [name for name in Outcomes.model_fields if getattr(again, name) != getattr(stored, name)]
    differing += ["holds"] * (report.holds(again, stored.allowed) != stored.holds)
    if differing:
        raise BenchsealError(
            f"{folder / report.FILE} does not follow from the history: '{differing[0]}' differs. "
            "Restore the file, or run the test again."
        )
    return stored


def _folder_of(path: Path) -> Path:
    return path.parent if path.name in (report.FILE, history.FILE) else path


def _check_numbers(events: list[Event], path: Path) -> None:
    expected: dict[str, int] = {}
    for line, event in enumerate(events, 1):
        if event.number != expected.get(event.scenario, 0):
            raise BenchsealError(f"{path} lacks an operation before line {line}, or has one twice. Restore the file.")
        expected[event.scenario] = event.number + 1
