"""Gather from run folders what a web page shows, and write it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from benchseal.base import storage
from benchseal.datasets.selection import Selection
from benchseal.judging.folder import judgements_in
from benchseal.reporting.blocks import Block
from benchseal.reporting.html.answers import AnswerSet, AnswerSets, diagnose
from benchseal.reporting.html.page import render
from benchseal.reporting.html.result import result_page
from benchseal.scoring.report import Report
from benchseal.scoring.rollup import Rollup
from benchseal.scoring.verdict import Verdict
from benchseal.stored.folder import RunFolder, stored_verdicts

_MOST_RUNS_EXPLORED = 12


def write_result_page(
    home: Path, report: Report, summary: Sequence[Block], selection: Selection, verdicts: Sequence[Verdict]
) -> None:
    """`home` is a run's folder, or the one that keeps the judges of imported answers."""
    trials = sorted({verdict.trial for verdict in verdicts})
    answer_sets = [_answer_set(f"trial {trial}", home, selection, verdicts, trial) for trial in trials]
    storage.write(
        home / "report.html", render(result_page(report, summary, diagnose(selection, answer_sets, [report])))
    )


def write_rollup_page(file: Path, rollup: Rollup, folders: Sequence[RunFolder]) -> None:
    from benchseal.reporting.html.rollup import rollup_page

    named = {name: folder for folder in folders for name in (folder.record.id, str(folder.path))}
    all_answer_sets = [
        _answers_of_runs({e.name: (named[e.name], e.report) for e in ranking.entries[:_MOST_RUNS_EXPLORED]})
        for ranking in rollup.rankings
    ]
    storage.write(file, render(rollup_page(rollup, all_answer_sets)))


def _answers_of_runs(runs: Mapping[str, tuple[RunFolder, Report]]) -> AnswerSets:
    """The first trial of each of some runs, which have the same questions."""
    selection = next(iter(runs.values()))[0].selection
    found = {name: (run.path, stored_verdicts(run, selection), report) for name, (run, report) in runs.items()}
    return first_trials(selection, found)


def first_trials(selection: Selection, results: Mapping[str, tuple[Path, Sequence[Verdict], Report]]) -> AnswerSets:
    """Each result comes with the place that keeps its attempts and judges, if it has any."""
    answer_sets = [
        _answer_set(f"{name}, trial 1" if any(v.trial > 1 for v in verdicts) else name, home, selection, verdicts, 1)
        for name, (home, verdicts, _) in results.items()
    ]
    return diagnose(selection, answer_sets, [report for *_, report in results.values()])


def _answer_set(name: str, home: Path, selection: Selection, verdicts: Sequence[Verdict], trial: int) -> AnswerSet:
    own = [verdict for verdict in verdicts if verdict.trial == trial]
    recalls = {verdict.task_id: RunFolder(home).attempt_folder(verdict.task_id, trial).recall() for verdict in own}
    return AnswerSet(
        name=name,
        verdicts=own,
        retrieved={task_id: recall.retrieved for task_id, recall in recalls.items()},
        traces={task_id: recall.traces for task_id, recall in recalls.items()},
        judgements=judgements_in(home, selection, own),
    )
