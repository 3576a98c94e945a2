from pathlib import Path
from typing import Any

import click

from benchseal.base import storage
from benchseal.base.console import say
from benchseal.cli.opening import html_option, open_options
from benchseal.cli.shared import OneOf, emit, json_option
from benchseal.commands.opening import Opened, OpenOptions, open_all
from benchseal.commands.summary import guarantees_blocks, guarantees_page, result_blocks, stated_blocks, stated_by_name
from benchseal.matrix.report import experiments_of
from benchseal.reporting.paper import paper_table, table_warnings
from benchseal.reporting.paper_figure import paper_figure
from benchseal.reporting.rollup import rollup_blocks
from benchseal.reporting.systems import guarantee_findings
from benchseal.scoring.rollup import roll_up
from benchseal.stored.pages import write_result_page, write_rollup_page
from benchseal.stored.result import Result


def _svg(ctx: click.Context, param: click.Parameter, file: Path | None) -> Path | None:
    if file and file.suffix.lower() != ".svg":
        raise click.BadParameter(f"a figure is written as SVG, so call it {file.with_suffix('.svg')}.")
    return file


@click.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--on",
    metavar="MEASURE",
    help="Rank on f1, judge, verdicts, recall, answerable or a category.  [default: the headline]",
)
@click.option("--table", type=OneOf(["csv", "latex", "markdown"]), help="Print only a table, for a paper.")
@click.option(
    "--figure",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_svg,
    metavar="FILE.svg",
    help="Also draw the scores, with their intervals and controls.",
)
@html_option
@open_options
@json_option
def report(
    runs: tuple[Path, ...],
    on: str | None,
    table: str | None,
    figure: Path | None,
    html: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Print any result, and rebuild a run's reports from its verdicts. Several results, or a matrix, give a rollup."""
    if table and as_json:
        raise click.UsageError("--table and --json each print the whole result. Give one of them.")
    with open_all(runs, OpenOptions(**options), "rebuild") as opened:
        results, wants_rollup = opened.results, on or table or figure or opened.has_matrix
        if not (results or wants_rollup):
            _report_guarantees(opened, html, as_json)
        elif len(results) == 1 and not (wants_rollup or opened.guarantees or (len(runs) > 1 and results[0].home)):
            _report_one(results[0], html, as_json)
        else:
            _report_rollup(opened, on, table, figure, html, as_json)


def _report_guarantees(opened: Opened, html: Path | None, as_json: bool) -> None:
    first, *others = (tests := opened.guarantees).values()
    if html:
        storage.write(html, guarantees_page(tests))
    emit({"format": 1, "guarantees": tests} if others else first, guarantees_blocks(tests), as_json)


def _report_one(result: Result, html: Path | None, as_json: bool) -> None:
    summary = [*result_blocks(result.report), *stated_blocks([result])]
    if html:
        write_result_page(html, result, summary)
    emit(result.report, summary, as_json, holds=result.report.holds)


def _report_rollup(
    opened: Opened, on: str | None, table: str | None, figure: Path | None, html: Path | None, as_json: bool
) -> None:
    results, experiments = opened.with_answers(), experiments_of(opened.results, opened.guarantees)
    rolled, stated = roll_up({result.name: result.report for result in results}, on), list(stated_blocks(results))
    in_no_row = {name: test for name, test in opened.guarantees.items() if name not in {e.name for e in experiments}}
    remarks = [*stated, *guarantees_blocks(in_no_row)]
    printed = table and paper_table(rolled, table, experiments)
    if figure:
        drawn = {"retrieval" if on == "recall" else "judges" if each.judge else "" for each in rolled.rankings}
        storage.write(figure, paper_figure(rolled, experiments, [line.text for line in stated_blocks(results, drawn)]))
    if html:
        write_rollup_page(html, rolled, results, experiments, remarks)
    if printed:
        click.echo(printed, nl=False)
        for warning in (*table_warnings(rolled), *(line.text for line in (*guarantee_findings(experiments), *stated))):
            say(warning)
    extras = {"guarantees": opened.guarantees, "stated": stated_by_name(results)}
    document = rolled.model_dump(mode="json") | {key: value for key, value in extras.items() if value}
    emit(document, [] if table else [*rollup_blocks(rolled, experiments), *remarks], as_json, holds=rolled.complete)
