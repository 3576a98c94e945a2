from pathlib import Path
from typing import Any

import click

from benchseal.base.console import say
from benchseal.cli.opening import open_options
from benchseal.cli.shared import OneOf, emit, json_option
from benchseal.commands.opening import OpenOptions, open_results
from benchseal.commands.summary import result_blocks
from benchseal.reporting.paper import paper_table, table_warnings
from benchseal.reporting.rollup import rollup_blocks
from benchseal.scoring.rollup import roll_up
from benchseal.stored.pages import write_result_page, write_rollup_page


@click.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--on",
    metavar="MEASURE",
    help="Rank on f1, judge, recall, answerable or a category.  [default: the headline]",
)
@click.option("--table", type=OneOf(["csv", "latex", "markdown"]), help="Print only a table, for a paper.")
@click.option(
    "--html", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="Also write it as a page."
)
@open_options
@json_option
def report(
    runs: tuple[Path, ...], on: str | None, table: str | None, html: Path | None, as_json: bool, **options: Any
) -> None:
    """Print any result, and rebuild a run's reports from its verdicts. Several results give a rollup."""
    if table and as_json:
        raise click.UsageError("--table and --json each print the whole result. Give one of them.")
    with open_results(runs, OpenOptions(**options), "rebuild") as results:
        if len(results) == 1 and not (on or table or (len(runs) > 1 and results[0].home)):
            only, summary = results[0].report, list(result_blocks(results[0].report))
            if html:
                write_result_page(html, results[0], summary)
            return emit(only, summary, as_json, holds=only.holds)
        rolled = roll_up({result.name: result.report for result in results}, on)
        if html:
            write_rollup_page(html, rolled, results)
    if table:
        click.echo(paper_table(rolled, table), nl=False)
        for warning in table_warnings(rolled):
            say(warning)
    return emit(rolled, [] if table else rollup_blocks(rolled), as_json, holds=rolled.complete)
