from pathlib import Path

import click

from benchseal.cli.shared import emit, json_option, stored_dataset_option
from benchseal.reporting.sections import summary_blocks
from benchseal.workflows.reports import write_reports
from benchseal.workflows.run_folder import RunFolder


@click.command()
@click.argument("run", type=click.Path(path_type=Path))
@stored_dataset_option
@json_option
def report(run: Path, dataset: str | None, as_json: bool) -> None:
    """Rebuild a run's reports from its verdicts."""
    folder = RunFolder.open(run)
    rebuilt = write_reports(folder, folder.exam(dataset))
    emit(rebuilt, summary_blocks(rebuilt), as_json, holds=rebuilt.complete)
