"""Open whatever a command is given: a run, a bundle, a judged folder or another tool's file, or a folder of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from benchseal.base.textfiles import as_text
from benchseal.commands.judged_folder import is_judged_folder, open_judged_folder
from benchseal.errors import BenchsealError, UsageError
from benchseal.imported.audit.checks import audited
from benchseal.imported.files import ImportOptions, read_files
from benchseal.imported.reading.sources import entries, is_bundle, is_run
from benchseal.imported.report import ImportedReport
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


@contextmanager
def open_results(paths: Sequence[Path], options: OpenOptions, purpose: Purpose = "read") -> Iterator[list[Result]]:
    """Each independent result at the paths, or at those names under the root of the runs.

    A bundle's files are there until the block ends.
    """
    given = [locate(path, options.runs_root) for path in paths]
    found = _distinctly_named(given)
    loose = [path for path in found if path.is_file() and not is_bundle(path)]
    with ExitStack() as bundles:
        results = [_open(path, name, options, purpose, bundles) for path, name in found.items() if path not in loose]
        for selection, verdicts, report in read_files(loose, given, options) if loose else ():
            if purpose != "verify" and isinstance(report, ImportedReport) and report.unscored:
                raise BenchsealError(report.unscored)
            results.append(Result(report.subject, selection, verdicts, report))
        yield [replace(one, report=audited(one.selection, one.verdicts, one.report)) for one in results]


@contextmanager
def open_result(paths: Sequence[Path], options: OpenOptions, purpose: Purpose = "read") -> Iterator[Result]:
    """The one result that the paths hold together."""
    with open_results(paths, options, purpose) as results:
        if len(results) > 1:
            names = ", ".join(result.name for result in results[:5])
            raise UsageError(f"These are {len(results)} separate results ({names}). Give one of them.")
        yield results[0]


def is_one_result(path: Path) -> bool:
    return not path.is_dir() or is_run(path) or is_judged_folder(path)


def _distinctly_named(given: Sequence[Path]) -> dict[Path, str]:
    """What is at the paths, each once. It goes by its place in the folder given or, if two share that, by its path."""
    found: dict[Path, tuple[Path, str]] = {}
    for top in given:
        if not (inside := list(_walk(top))):
            raise UsageError(f"{top} holds no JSON, JSON Lines, CSV or TSV file, and no run or bundle. Check the path.")
        for path in inside:
            name = top.resolve().name if path == top else path.relative_to(top).as_posix()
            found.setdefault(path.resolve(), (path, name))
    uses = Counter(name for _, name in found.values())
    return {path: as_text(name if uses[name] == 1 else str(path)) for path, name in found.values()}


def _walk(path: Path) -> Iterator[Path]:
    if is_one_result(path):
        yield path
        return
    for child in entries(path):
        yield from _walk(child)


def _open(path: Path, name: str, options: OpenOptions, purpose: Purpose, bundles: ExitStack) -> Result:
    if is_run(path):
        return _open_run(RunFolder(path, options.dataset), name, purpose)
    if path.is_dir():
        return open_judged_folder(path, name, options.dataset)
    from benchseal.bundles.verify import open_bundle

    bundle = bundles.enter_context(open_bundle(path, options.dataset))
    if purpose != "verify" and bundle.report.changes:
        raise BenchsealError(f"{path} was changed, so its figures show nothing. `benchseal verify` says how.")
    return replace(bundle, name=name)


def _open_run(run: RunFolder, name: str, purpose: Purpose) -> Result:
    if purpose == "verify":
        return Result(name, run.selection, *verify_run(run), run.path)
    verdicts = stored_verdicts(run, run.selection)
    report = refresh_reports(run) if purpose == "rebuild" else build_report(run, run.selection, verdicts)
    return Result(name, run.selection, verdicts, report, run.path)
