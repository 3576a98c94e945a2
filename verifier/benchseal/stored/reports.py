"""Build a run's report from its folder, and write it in every form."""

import os
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from pydantic import ConfigDict

from benchseal import limits
from benchseal.base import storage
from benchseal.base.console import say
from benchseal.base.textfiles import parse_json, read_text
from benchseal.datasets.selection import Selection
from benchseal.errors import UsageError
from benchseal.judging.figures import with_judges
from benchseal.judging.folder import read_judges
from benchseal.reporting.blocks import Block
from benchseal.reporting.markdown import to_markdown
from benchseal.reporting.sections import detail_blocks, summary_blocks
from benchseal.scoring.editions import CURRENT
from benchseal.scoring.report import DEBUG_NOTE, Report
from benchseal.scoring.summary import control_means, summarize
from benchseal.scoring.verdict import Verdict
from benchseal.stored.call_totals import CallTotals
from benchseal.stored.facts import gather_facts, recipe, subject
from benchseal.stored.folder import RunFolder, locked, stored_verdicts
from benchseal.stored.gateway_figures import gateway_figures
from benchseal.stored.lost_calls import lost_calls, remember_lost_calls
from benchseal.stored.outcomes import count_outcomes
from benchseal.stored.reused_calls import with_reused_calls


def build_report(
    folder: RunFolder,
    selection: Selection,
    verdicts: Sequence[Verdict],
    edition: int = CURRENT,
    held_out: bool | None = None,
) -> Report:
    """`held_out` stands in for what the run says of itself, where that is not trusted."""
    calls = CallTotals(folder, selection)
    facts = gather_facts(folder, selection, calls, edition)
    if held_out is not None:
        facts = replace(facts, held_out_split=held_out)
    report = summarize(selection, verdicts, subject(folder.record), recipe(folder.record), facts)
    report = with_stored_judges(report, folder.path, selection, verdicts)
    report = with_reused_calls(report, folder, selection)
    if folder.record.debug:
        report = report.model_copy(update={"debug": True}).with_notes(DEBUG_NOTE, first=True)
    lost = lost_calls(folder, report)
    explained = {
        "environment": folder.environment(),
        "gateway": None if lost else gateway_figures(report, folder, calls.spending),
        "outcomes": count_outcomes(report, folder, selection, verdicts),
    }
    return report.model_copy(update=explained).with_notes(*lost, first=True)


def with_stored_judges(report: Report, home: Path, selection: Selection, verdicts: Sequence[Verdict]) -> Report:
    judges = [(judge, judge_dir.usage()) for judge, judge_dir in read_judges(home)]
    return with_judges(report, selection, verdicts, judges)


def work_ahead(selection: Selection) -> None:
    """Do the part of a report that needs no answers, so that a run can do it while it waits for its model."""
    from benchseal.reporting.html.page import compile_templates

    control_means(selection)
    compile_templates()
    for module in ("benchseal.stored.pages", "benchseal.reporting.terminal"):
        import_module(module)


def write_reports(folder: RunFolder, selection: Selection) -> Report:
    verdicts = stored_verdicts(folder, selection)
    report = build_report(folder, selection, verdicts)
    remember_lost_calls(folder, report)
    save_reports(folder.path, report, list(summary_blocks(report)), selection, verdicts)
    return report


def save_reports(
    home: Path, report: Report, summary: Sequence[Block], selection: Selection, verdicts: Sequence[Verdict]
) -> None:
    from benchseal.stored.pages import write_result_page  # `verify` writes no page, and should not load one

    storage.save(home / "report.json", report)
    storage.write(home / "report.md", to_markdown([*summary, *detail_blocks(report)]))
    write_result_page(home, report, summary, selection, verdicts)


def refresh_reports(folder: RunFolder) -> Report:
    """Write a run's reports anew, unless its folder is read-only. A run that is in progress is left alone."""
    if not os.access(folder.path, os.W_OK):
        say(f"{folder.path} is read-only, so its files stay as they are.")
        return current_report(folder)
    with locked(folder):
        return write_reports(folder, folder.selection)


def current_report(folder: RunFolder) -> Report:
    """Added up anew, as the run's report.json may be missing or old."""
    return build_report(folder, folder.selection, stored_verdicts(folder, folder.selection))


class _Printed(Report):
    """`verify --json` and `judge` add keys of their own to a report."""

    model_config = ConfigDict(extra="ignore")


def read_report(file: Path) -> Report:
    text = read_text(file, limits.RESULTS_BYTES)
    document = parse_json(text, str(file)) if text.lstrip().startswith("{") else None
    if not (isinstance(document, dict) and {"metric", "tasks"} <= document.keys()):
        raise UsageError(
            f"{file} is not a report. Give a run folder or a report.json; `benchseal verify FILE --json` "
            "prints one for any results."
        )
    return storage.parse(text.encode(errors="replace"), _Printed, str(file))
