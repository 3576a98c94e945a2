from pathlib import Path

import click

from benchseal import limits
from benchseal.base import storage
from benchseal.base.console import say
from benchseal.base.textfiles import read_bytes
from benchseal.cli.shared import OneOf, emit, json_option, stored_dataset_option
from benchseal.commands.compare import rollup
from benchseal.reporting.paper import paper_table, table_warnings
from benchseal.reporting.rollup import rollup_blocks
from benchseal.reporting.sections import summary_blocks
from benchseal.scoring.measures import MEASURES
from benchseal.stored.folder import RunFolder
from benchseal.stored.pages import write_rollup_page
from benchseal.stored.reports import refresh_reports


@click.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--on",
    type=OneOf([name for name in MEASURES if name != "verdicts"]),
    metavar="MEASURE",
    help="Rank on f1, judge, recall, answerable or a category.  [default: the headline]",
)
@click.option("--table", type=OneOf(["csv", "latex", "markdown"]), help="Print only a table, for a paper.")
@click.option(
    "--html", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="Also write it as a page."
)
@stored_dataset_option
@json_option
def report(
    runs: tuple[Path, ...], on: str | None, table: str | None, html: Path | None, dataset: str | None, as_json: bool
) -> None:
    """Rebuild a run's reports from its verdicts. Several runs give a rollup."""
    if table and as_json:
        raise click.UsageError("--table and --json each print the whole result. Give one of them.")
    folders = [RunFolder.open(run, dataset) for run in runs]
    if len(folders) == 1 and not (on or table):
        rebuilt = refresh_reports(folders[0])
        if html:
            storage.write(html, read_bytes(folders[0].path / "report.html", limits.RESULTS_BYTES))
        return emit(rebuilt, summary_blocks(rebuilt), as_json, holds=rebuilt.holds)
    rolled = rollup(folders, on)
    if html:
        write_rollup_page(html, rolled, folders)
    if table:
        click.echo(paper_table(rolled, table), nl=False)
        for warning in table_warnings(rolled):
            say(warning)
    return emit(rolled, [] if table else rollup_blocks(rolled), as_json, holds=rolled.complete)
