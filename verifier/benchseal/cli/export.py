from pathlib import Path

import click

from benchseal.base.words import count
from benchseal.cli.shared import OneOf, dataset_option, emit, json_option, tasks_option
from benchseal.harbor.export import export_harbor
from benchseal.reporting.blocks import Paragraph


@click.command()
@click.argument("layout", type=OneOf(["harbor"]), expose_value=False)
@click.option("--output", type=click.Path(path_type=Path), default="harbor-tasks", show_default=True, metavar="FOLDER")
@dataset_option
@tasks_option
@json_option
def export(output: Path, dataset: str, tasks: tuple[str, ...], as_json: bool) -> None:
    """Write each conversation as a Harbor task, with benchseal's scorer and an oracle solution."""
    exported = export_harbor(dataset, tasks, output)
    blocks = [
        Paragraph(f"Wrote {count(len(exported.tasks), 'task')} into {output}, scored as in {exported.metric}."),
        Paragraph("They hold the conversations and the gold answers, so the dataset's licence covers them.", "warning"),
    ]
    emit(exported, blocks, as_json)
