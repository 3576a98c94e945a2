"""Gather from run folders what a web page shows, and write it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from benchseal.base import storage
from benchseal.judging.folder import read_judges
from benchseal.reporting.blocks import Block
from benchseal.reporting.html.answers import Marking, Sheet, mark_sheets
from benchseal.reporting.html.page import render
from benchseal.reporting.html.result import result_page
from benchseal.scoring.report import Report
from benchseal.scoring.rollup import Rollup
from benchseal.scoring.verdict import Exam, Verdict
from benchseal.stored.folder import RunFolder, stored_verdicts

_MOST_RUNS_EXPLORED = 12


def write_result_page(
    home: Path, report: Report, summary: Sequence[Block], exam: Exam, verdicts: Sequence[Verdict]
) -> None:
    """`home` is a run's folder, or the one that keeps the judges of imported answers."""
    trials = sorted({verdict.trial for verdict in verdicts})
    sheets = [_sheet(f"trial {trial}", home, exam, verdicts, trial) for trial in trials]
    storage.write(home / "report.html", render(result_page(report, summary, mark_sheets(exam, sheets, [report]))))


def write_rollup_page(file: Path, rollup: Rollup, folders: Sequence[RunFolder], dataset: str | None) -> None:
    from benchseal.reporting.html.rollup import rollup_page

    named = {name: folder for folder in folders for name in (folder.record.id, str(folder.path))}
    markings = [
        answers_of_runs({e.name: (named[e.name], e.report) for e in ranking.entries[:_MOST_RUNS_EXPLORED]}, dataset)
        for ranking in rollup.rankings
    ]
    storage.write(file, render(rollup_page(rollup, markings)))


def answers_of_runs(runs: Mapping[str, tuple[RunFolder, Report]], dataset: str | None) -> Marking:
    """The first trial of each of some runs, which have the same questions."""
    exam = next(iter(runs.values()))[0].exam(dataset)
    sheets = [
        _sheet(
            name if folder.record.trials == 1 else f"{name}, trial 1",
            folder.path,
            exam,
            stored_verdicts(folder, exam),
            1,
        )
        for name, (folder, _) in runs.items()
    ]
    return mark_sheets(exam, sheets, [report for _, report in runs.values()])


def _sheet(name: str, home: Path, exam: Exam, verdicts: Sequence[Verdict], trial: int) -> Sheet:
    own = [verdict for verdict in verdicts if verdict.trial == trial]
    recalls = {verdict.task_id: RunFolder(home).attempt_folder(verdict.task_id, trial).recall() for verdict in own}
    return Sheet(
        name=name,
        verdicts=own,
        retrieved={task_id: recall.retrieved for task_id, recall in recalls.items()},
        traces={task_id: recall.traces for task_id, recall in recalls.items()},
        judgements={judge.name: judge.on_answers(exam, own) for judge, _ in read_judges(home)},
    )
