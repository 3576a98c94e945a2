"""Write the page of any results."""

import os
from collections.abc import Sequence
from pathlib import Path

from benchseal.base import storage
from benchseal.commands.compare import Side
from benchseal.reporting.blocks import Block
from benchseal.reporting.html.answers import AnswerSets
from benchseal.reporting.html.comparison import comparison_page, side_names
from benchseal.reporting.html.page import render
from benchseal.reporting.html.result import result_page
from benchseal.reporting.html.rollup import rollup_page
from benchseal.scoring.comparison import Comparison
from benchseal.scoring.rollup import Rollup
from benchseal.stored.pages import first_trials
from benchseal.stored.result import Result


def _answers(results: dict[str, Result]) -> AnswerSets:
    found = {name: (r.home or Path(os.devnull), r.verdicts, r.report) for name, r in results.items()}
    return first_trials(next(iter(results.values())).selection, found)


def write_result_page(file: Path, result: Result, summary: Sequence[Block]) -> None:
    storage.write(file, render(result_page(result.report, summary, _answers({result.name: result}))))


def write_rollup_page(file: Path, rollup: Rollup, results: Sequence[Result]) -> None:
    named = {result.name: result for result in results}
    sets = [_answers({e.name: named[e.name] for e in ranking.entries[:12]}) for ranking in rollup.rankings]
    storage.write(file, render(rollup_page(rollup, sets)))


def write_comparison_page(file: Path, comparison: Comparison, a: Side, b: Side) -> None:
    results = {name: side.result for name, side in zip(side_names(comparison), (a, b), strict=True) if side.result}
    storage.write(file, render(comparison_page(comparison, a.report, b.report, _answers(results) if results else None)))
