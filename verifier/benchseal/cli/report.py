from pathlib import Path

import click

from benchseal.cli.shared import emit, json_option, stored_dataset_option
from benchseal.reporting.rollup import rollup_blocks
from benchseal.reporting.sections import summary_blocks
from benchseal.workflows.reports import refresh_reports
from benchseal.workflows.rollup import rollup
from benchseal.workflows.run_folder import RunFolder


@click.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@stored_dataset_option
@json_option
def report(runs: tuple[Path, ...], dataset: str | None, as_json: bool) -> None:
    """Rebuild a run's reports from its verdicts. Several runs give a rollup."""
    folders = [RunFolder.open(run) for run in runs]
    if len(folders) > 1:
        rolled = rollup(folders, dataset)
        emit(rolled, rollup_blocks(rolled), as_json, holds=rolled.complete)
    else:
        rebuilt = refresh_reports(folders[0], dataset)
        emit(rebuilt, summary_blocks(rebuilt), as_json, holds=rebuilt.holds)
