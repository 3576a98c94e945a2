from pathlib import Path

import click

from benchseal.cli.shared import dataset_option, emit, json_option, presentation_option
from benchseal.model import Presentation
from benchseal.reporting.sections import summary_blocks
from benchseal.workflows.verify import verify_answers


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--task-id", metavar="ID", help="The conversation that a single answers.json is for.")
@dataset_option
@presentation_option
@json_option
def verify(path: Path, task_id: str | None, dataset: str, presentation: Presentation, as_json: bool) -> None:
    """Score answers."""
    report = verify_answers(path, dataset, task_id, presentation)
    emit(report, summary_blocks(report), as_json)
