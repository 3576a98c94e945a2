from pathlib import Path

import click

from benchseal import limits
from benchseal.base import storage
from benchseal.base.textfiles import read_bytes
from benchseal.cli.shared import emit, json_option, stored_dataset_option
from benchseal.commands.compare import rollup
from benchseal.reporting.rollup import rollup_blocks
from benchseal.reporting.sections import summary_blocks
from benchseal.stored.folder import RunFolder
from benchseal.stored.pages import write_rollup_page
from benchseal.stored.reports import refresh_reports


@click.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--html", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="Also write it as a page."
)
@stored_dataset_option
@json_option
def report(runs: tuple[Path, ...], html: Path | None, dataset: str | None, as_json: bool) -> None:
    """Rebuild a run's reports from its verdicts. Several runs give a rollup."""
    folders = [RunFolder.open(run, dataset) for run in runs]
    if len(folders) > 1:
        rolled = rollup(folders)
        if html:
            write_rollup_page(html, rolled, folders)
        emit(rolled, rollup_blocks(rolled), as_json, holds=rolled.complete)
    else:
        rebuilt = refresh_reports(folders[0])
        if html:
            storage.write(html, read_bytes(folders[0].path / "report.html", limits.RESULTS_BYTES))
        emit(rebuilt, summary_blocks(rebuilt), as_json, holds=rebuilt.holds)
