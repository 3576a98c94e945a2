"""Open whatever a command is given: runs, matrices, bundles, judged folders, guarantees and other tools' files."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from benchseal.base.textfiles import as_text
from benchseal.bundles.verify import read_bundle
from benchseal.commands.judged_folder import open_judged_folder
from benchseal.commands.places import Place, find_places, folder_for_report, is_matrix
from benchseal.errors import BenchsealError, UsageError
from benchseal.guarantee.folder import is_guarantee_folder, verify_guarantees
from benchseal.guarantee.report import GuaranteeReport
from benchseal.imported.audit.checks import audited
from benchseal.imported.files import ImportOptions, read_files
from benchseal.imported.reading.sources import is_run
from benchseal.imported.report import ImportedReport
from benchseal.matrix.report import write_matrix_reports
from benchseal.stored.check import verify_run
from benchseal.stored.folder import RunFolder, stored_verdicts
from benchseal.stored.reports import build_report, refresh_reports
from benchseal.stored.result import RUNS_ROOT, Result, locate

Purpose = Literal["read", "verify", "rebuild"]
"""To verify is to check a run against all that it has stored, and to rebuild is to write its reports anew.

Only for verifying is a result opened that was changed or has no answers, so that the verdict can say so.
"""


@dataclass(frozen=True)
class OpenOptions(ImportOptions):
    runs_root: Path = RUNS_ROOT


@dataclass(frozen=True)
class Opened:
    title: str  # what the paths were called
    results: list[Result]
    guarantees: dict[str, GuaranteeReport]  # by the name of their experiment, or else of their folder
    has_matrix: bool

    def with_answers(self) -> list[Result]:
        if not self.results:
            raise UsageError(f"{self.title} is a test of guarantees, which has no answers. Use `verify` or `report`.")
        return self.results

    def only_result(self) -> Result:
        first, *others = self.with_answers()
        if others:
            names = ", ".join(result.name for result in self.results[:5])
            raise UsageError(f"{self.title} holds {len(self.results)} separate results ({names}). Give one of them.")
        return first


@contextmanager
def open_all(paths: Sequence[Path], options: OpenOptions, purpose: Purpose = "read") -> Iterator[Opened]:
    """All that is at the paths, or has those names under the root of the runs.

    A bundle's files are there until the block ends.
    """
    given = [folder_for_report(locate(path, options.runs_root)) for path in paths]
    results, loose, guarantees = [], [], {}
    with ExitStack() as bundles:
        for place in (places := find_places(given, options.dataset, bundles)):
            if is_guarantee_folder(place.path):
                guarantees[place.experiment or place.name] = verify_guarantees(place.path)
            elif place.path.is_dir():
                results.append(replace(_open(place, purpose), name=place.name, experiment=place.experiment))
            else:
                loose.append(place.path)
        for selection, verdicts, report in read_files(loose, given, options) if loose else ():
            if purpose != "verify" and isinstance(report, ImportedReport) and report.unscored:
                raise BenchsealError(report.unscored)
            name = f"{report.subject} (files)" if any(one.name == report.subject for one in results) else report.subject
            results.append(Result(name, selection, verdicts, report))
        results = [replace(one, report=audited(one.selection, one.verdicts, one.report)) for one in results]
        if purpose == "rebuild" and len(given) == 1 and is_matrix(given[0]) and os.access(given[0], os.W_OK):
            write_matrix_reports(given[0], results, guarantees)
        title = ", ".join(as_text(path.resolve().name) for path in given)
        yield Opened(title, results, guarantees, any(place.experiment for place in places))


@contextmanager
def open_results(paths: Sequence[Path], options: OpenOptions, purpose: Purpose = "read") -> Iterator[list[Result]]:
    """Each independent result that has answers."""
    with open_all(paths, options, purpose) as opened:
        yield opened.with_answers()


@contextmanager
def open_result(paths: Sequence[Path], options: OpenOptions, purpose: Purpose = "read") -> Iterator[Result]:
    """The one result that the paths hold together."""
    with open_all(paths, options, purpose) as opened:
        yield opened.only_result()


def _open(place: Place, purpose: Purpose) -> Result:
    if place.archive:
        bundle = read_bundle(place.archive, RunFolder(place.path, place.dataset))
        if purpose != "verify" and bundle.report.changes:
            raise BenchsealError(f"{bundle.path} was changed, so it shows nothing. `benchseal verify` says how.")
        return bundle
    if is_run(place.path):
        return _open_run(RunFolder(place.path, place.dataset), place.name, purpose)
    return open_judged_folder(place.path, place.name, place.dataset)


def _open_run(run: RunFolder, name: str, purpose: Purpose) -> Result:
    if purpose == "verify":
        return Result(name, run.selection, *verify_run(run), run.path)
    verdicts = stored_verdicts(run, run.selection)
    report = refresh_reports(run) if purpose == "rebuild" else build_report(run, run.selection, verdicts)
    return Result(name, run.selection, verdicts, report, run.path)
