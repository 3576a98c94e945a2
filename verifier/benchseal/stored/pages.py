"""Write results as web pages. Each kind of page is imported when it is asked for, as a run needs only one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from benchseal.base import storage
from benchseal.reporting.blocks import Block
from benchseal.reporting.html.answers import Answers, Sheet
from benchseal.reporting.html.page import render
from benchseal.reporting.html.result import result_page
from benchseal.scoring.report import Report
from benchseal.scoring.tables import grouped
from benchseal.stored.result import Result

if TYPE_CHECKING:
    from benchseal.reporting.conclusion import Conclusion
    from benchseal.reporting.systems import Experiment
    from benchseal.scoring.comparison import Comparison
    from benchseal.scoring.rollup import Rollup

_MOST_RUNS_EXPLORED = 12

Compared = tuple[Report, Result | None]
"""A side of a comparison. One that is only a report.json has no answers."""


def write_result_page(file: Path, result: Result, summary: Sequence[Block]) -> None:
    storage.write(file, render(result_page(result.report, summary, _all_trials(result))))


def write_rollup_page(
    file: Path,
    rollup: Rollup,
    results: Sequence[Result],
    experiments: Sequence[Experiment] = (),
    remarks: Sequence[Block] = (),
) -> None:
    """Each entry of the rollup has the name of one of the results."""
    from benchseal.reporting.html.rollup import rollup_page

    named = {result.name: result for result in results}
    all_answers = [
        _first_trials({entry.title: named[entry.name] for entry in ranking.entries[:_MOST_RUNS_EXPLORED]})
        for ranking in rollup.rankings
    ]
    storage.write(file, render(rollup_page(rollup, all_answers, experiments, remarks)))


def write_comparison_page(file: Path, comparison: Comparison, a: Compared, b: Compared) -> None:
    from benchseal.reporting.html.comparison import comparison_page, retitled, side_names

    comparison = retitled(comparison, a[0], b[0])
    results = {name: result for name, (_, result) in zip(side_names(comparison), (a, b), strict=True) if result}
    storage.write(file, render(comparison_page(comparison, a[0], b[0], _first_trials(results) if results else None)))


def write_verdict_page(
    file: Path, verified: Sequence[tuple[Conclusion, Result, Sequence[Block]]], guarantees: Sequence[Block] = ()
) -> None:
    """Each result comes with what `verify` concludes, and with the blocks that it prints after that."""
    from benchseal.reporting.html.verdict import Checked, verdict_page

    checked = [
        Checked(result.name, conclusion, result.report, summary, _all_trials(result) if result.verdicts else None)
        for conclusion, result, summary in verified
    ]
    storage.write(file, render(verdict_page(checked, guarantees)))


def _all_trials(result: Result) -> Answers:
    by_trial = grouped(result.rows(), lambda row: row.trial)
    sheets = [Sheet(f"trial {trial}", by_trial[trial]) for trial in sorted(by_trial)]
    return Answers.of(result.selection, sheets, [result.report])


def _first_trials(results: Mapping[str, Result]) -> Answers:
    """A sheet for each of some results, by title. They have the same questions."""
    sheets = [
        Sheet(title + ", trial 1" * (len(result.report.trials) > 1), [row for row in result.rows() if row.trial == 1])
        for title, result in results.items()
    ]
    return Answers.of(next(iter(results.values())).selection, sheets, [result.report for result in results.values()])
