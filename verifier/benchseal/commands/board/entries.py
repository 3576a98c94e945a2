"""Verify each submission in a folder, and say of each that cannot be ranked why not."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchseal.base.console import progress
from benchseal.base.textfiles import as_text
from benchseal.bundles.manifest import BundleReport, is_held_out
from benchseal.commands.board.ranking import Board, Unranked, build_board, own_accuracy
from benchseal.commands.judged_folder import part_of
from benchseal.commands.opening import OpenOptions, open_results
from benchseal.commands.places import is_matrix, is_one_result
from benchseal.errors import BenchsealError, UsageError
from benchseal.imported.reading.sources import entries
from benchseal.imported.report import ImportedReport
from benchseal.scoring.report import Report, refuse_debug_runs, unmeasured
from benchseal.stored.result import Result


def make_board(folder: Path, dataset: str | None, output: Path) -> Board:
    """Each file or folder in `folder` is one submission. `output` is passed over, should it be among them."""
    is_one = is_one_result(folder) or is_matrix(folder)
    paths = [folder] if is_one else [p for p in entries(folder) if p.resolve() != output.resolve()]
    if not paths:
        raise UsageError(f"{folder} holds no bundles, runs or result files. Put some there.")
    ranked: dict[str, Report] = {}
    unranked = []
    with progress("Verifying", len(paths)) as advance:
        for done, path in enumerate(paths):
            advance(done, path.name)
            try:
                for result in _results_at(path, dataset):
                    if reason := _why_unranked(result):
                        unranked.append(_unranked(result, reason))
                    else:
                        ranked[result.name] = _as_ranked(result)
            except (BenchsealError, OSError) as error:
                unranked.append(Unranked(name=as_text(path.name), reason=_without_paths(str(error), folder)))
    return build_board(ranked, unranked)


def _results_at(path: Path, dataset: str | None) -> Iterator[Result]:
    name = as_text(path.name)
    with open_results([path], OpenOptions(dataset=dataset), "verify") as results:
        refuse_debug_runs((name, result.report) for result in results)
        for result in results:
            yield replace(result, name=name if len(results) == 1 else f"{name}/{result.name}")


def _without_paths(reason: str, folder: Path) -> str:
    """The page is published, so it names no path of this machine."""
    for prefix in (folder.resolve(), folder.absolute(), folder):
        reason = reason.replace(f"{prefix}{os.sep}", "") if prefix.name else reason
    return as_text(reason)


def _why_unranked(result: Result) -> str | None:
    report = result.report
    if isinstance(report, BundleReport) and report.changes:
        return f"It was changed. {' '.join(report.changes[:3])}"
    if isinstance(report, ImportedReport) and report.unscored:
        return report.unscored
    if unmeasured(report):
        return "Some of its tasks are unmeasured."
    if report.unranking:
        return " ".join(finding.message for finding in report.unranking)
    if report.benchmark.is_judged and report.lead.missing in ("no judge", "judge errors"):
        return "No judge has read all its answers."
    return _left_out(result)


def _left_out(result: Result) -> str | None:
    """Only the dataset may choose the questions: all, one of its pools or, as in most papers, the answerable ones."""
    report, golds = result.report, [gold for key in result.selection.dataset.keys for gold in key.golds]
    if report.complete and not report.has("partial"):
        return None
    if not isinstance(report, ImportedReport) or report.benchmark.is_judged:
        return f"It has {report.questions:,} of the {len(golds):,} questions."
    own, every = report.answerable, sum(gold.answerable for gold in golds)
    mean = "" if own.mean is None else f", with a mean of {own.mean:.3f}"
    return f"It has {own.questions:,} of the {every:,} answerable questions{mean}." if own.questions < every else None


def _unranked(result: Result, reason: str) -> Unranked:
    report = result.report
    was_changed = isinstance(report, BundleReport) and bool(report.changes)
    return Unranked(
        name=result.name,
        reason=reason,
        score=None if was_changed else report.lead.overall.mean,
        own_accuracy=own_accuracy(report),
        findings=report.findings,
    )


def _as_ranked(result: Result) -> Report:
    """Files that lack only unanswerable questions are all ranked on the answerable ones."""
    report = result.report
    if not report.complete:
        keys = (
            replace(key, golds=tuple(gold for gold in key.golds if gold.answerable)) for key in result.selection.keys
        )
        part = part_of(result, tuple(key for key in keys if key.golds), report.subject, "imported").report
        report = part.model_copy(update={"findings": report.findings, "signature": report.signature})
    return report.model_copy(update={"held_out_split": is_held_out(result.selection)})
