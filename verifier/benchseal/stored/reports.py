"""Build a run's report from its folder, and write it in every form."""

import os
from collections import deque
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from pydantic import ConfigDict

from benchseal import limits
from benchseal.base import storage
from benchseal.base.console import say
from benchseal.base.textfiles import parse_json, read_text
from benchseal.benchmarks.benchmark import F1
from benchseal.benchmarks.registry import find_benchmark
from benchseal.datasets.selection import Selection
from benchseal.errors import UsageError
from benchseal.judging.figures import judge_figures
from benchseal.judging.folder import judges_on_record
from benchseal.reporting.blocks import Block
from benchseal.reporting.markdown import to_markdown
from benchseal.reporting.sections import detail_blocks, summary_blocks
from benchseal.scoring.crosscheck.marks import check_attempt
from benchseal.scoring.failures import count_failures, mostly_failed
from benchseal.scoring.report import EDITION, Report, ReusedCalls
from benchseal.scoring.summary import Facts, control_means, signed_by_judge, summarize
from benchseal.scoring.verdict import Verdict
from benchseal.stored.attempts import AttemptTotals, few_calls_without_texts
from benchseal.stored.facts import memory_figures, recipe, run_facts, run_findings, run_notes, subject
from benchseal.stored.folder import AttemptFolder, Recall, RunFolder, locked, stored_verdicts
from benchseal.stored.gateway_figures import gateway_figures
from benchseal.stored.lost_calls import lost_calls, remember_lost_calls
from benchseal.stored.migrations import upgraded_report
from benchseal.stored.outcomes import Explained, explain
from benchseal.stored.result import Result


def build_report(
    folder: RunFolder,
    selection: Selection,
    verdicts: Sequence[Verdict],
    edition: int = EDITION,
    held_out: bool | None = None,
) -> Report:
    """`held_out` stands in for what the run says of itself, where that is not trusted."""
    record, totals = folder.record, AttemptTotals(folder, selection)
    judges = judges_on_record(folder.path)
    judged = judge_figures(selection, verdicts, judges)
    reuse, usage, failed = totals.reuse, totals.usage, count_failures(totals.measured)
    for judge in judges if record.reused_calls else ():
        deque(reuse.counting(judge.calls), maxlen=0)
    complete = all(verdict.status == "measured" for verdict in verdicts)
    explained = explain(totals, selection, verdicts, judged, edition) if complete else Explained()
    lost = lost_calls(folder, usage, judged.results)
    facts = Facts(
        edition=edition,
        held_out_split=record.held_out if held_out is None else held_out,
        side=record.side,
        held_out_measurement=record.held_out_measurement,
        sandbox=record.sandbox,
        debug=record.debug,
        failed=failed,
        findings=(
            *run_findings(folder, totals),
            *mostly_failed(failed, selection.questions * record.trials),
            *judged.findings,
        ),
        notes=(*lost, *run_notes(totals, has_recall=bool(explained.retrieval) or not complete)),
        usage=usage,
        reused_calls=record.reused_calls and ReusedCalls(run=record.reused_calls, reused=reuse.reused, paid=reuse.paid),
        run=run_facts(totals),
        environment=folder.environment(),
        gateway=gateway_figures(record, usage, totals.spending) if complete and not lost else None,
        outcomes=explained.outcomes,
        memory=memory_figures(totals),
        retrieval=explained.retrieval,
        rounds=record.rounds,
        judges=judged.results,
        agreement=judged.agreement,
    )
    return summarize(
        selection, verdicts, subject(record), recipe(record, totals.attempts), facts, explained.evidence_ranks
    )


def with_stored_judges(report: Report, home: Path, selection: Selection, verdicts: Sequence[Verdict]) -> Report:
    """The report of answers that are no run's, with the judges that `home` keeps in place of any that it had."""
    judged = judge_figures(selection, verdicts, judges_on_record(home))
    kept = [finding for finding in report.findings if not finding.judge]
    changes = {"judges": judged.results, "agreement": judged.agreement, "findings": (*kept, *judged.findings)}
    signature = signed_by_judge(report.signature, selection.benchmark, judged.results)
    return report.model_copy(update=changes | {"signature": signature})


def work_ahead(selection: Selection) -> None:
    """Do the part of a report that needs no answers, so that a run can do it while it waits for its model."""
    from benchseal.reporting.html.page import compile_templates

    control_means(selection)
    compile_templates()
    for kind in (Report, Verdict, Recall):
        kind.model_rebuild()
    for module in ("benchseal.stored.pages", "benchseal.reporting.terminal"):
        import_module(module)


def work_ahead_on(selection: Selection, attempt_dir: AttemptFolder, verdict: Verdict) -> None:
    """Do the part of a report that needs only this attempt. Each step remembers its result."""
    few_calls_without_texts(attempt_dir)
    if selection.benchmark.marking is F1:
        check_attempt(selection, verdict)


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
    write_result_page(home / "report.html", Result("", selection, verdicts, report, home), summary)


def refresh_reports(folder: RunFolder) -> Report:
    """Write a run's reports anew, unless its folder is read-only. A run that is in progress is left alone."""
    if not os.access(folder.path, os.W_OK):
        say(f"{folder.path} is read-only, so its files stay as they are.")
        return build_report(folder, folder.selection, stored_verdicts(folder, folder.selection))
    with locked(folder):
        return write_reports(folder, folder.selection)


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
    report = storage.parse(text.encode(errors="replace"), _Printed, str(file))
    find_benchmark(report.dataset.benchmark)
    return upgraded_report(report)
