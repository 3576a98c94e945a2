"""Verify each submission in a folder. One that cannot be read is listed with the reason."""

import os
from pathlib import Path

from benchseal.base.console import progress
from benchseal.base.textfiles import as_text
from benchseal.commands.board.ranking import Board, Submission, Unranked, build_board
from benchseal.commands.opening import OpenOptions, open_results
from benchseal.errors import BenchsealError, UsageError
from benchseal.imported.reading.sources import entries, is_run
from benchseal.scoring.report import refuse_debug_runs


def make_board(folder: Path, dataset: str | None, output: Path) -> Board:
    """Each file or folder in `folder` is one submission. `output` is passed over, should it be among them."""
    paths = [folder] if is_run(folder) else [path for path in entries(folder) if path.resolve() != output.resolve()]
    if not paths:
        raise UsageError(f"{folder} holds no bundles, runs or result files. Put some there.")
    found: list[Submission] = []
    unreadable = []
    with progress("Verifying", len(paths)) as advance:
        for done, path in enumerate(paths):
            advance(done, path.name)
            try:
                found += _entries_at(path, dataset)
            except (BenchsealError, OSError) as error:
                # The page is published, so it names no path of this machine.
                reason = str(error)
                for prefix in (folder.resolve(), folder.absolute(), folder):
                    reason = reason.replace(f"{prefix}{os.sep}", "") if prefix.name else reason
                unreadable.append(Unranked(name=as_text(path.name), reason=as_text(reason)))
    return build_board(found, unreadable)


def _entries_at(path: Path, dataset: str | None) -> list[Submission]:
    with open_results([path], OpenOptions(dataset=dataset), "verify") as results:
        name = as_text(path.name)
    refuse_debug_runs((name, result.report) for result in results)
    return [
        Submission(
            name=name if len(results) == 1 else f"{name}/{result.report.subject}",
            selection=result.selection,
            report=result.report,
            findings=result.report.findings,
        )
        for result in results
    ]
