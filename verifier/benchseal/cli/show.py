from pathlib import Path

import click

from benchseal.cli.shared import emit, json_option, stored_dataset_option
from benchseal.commands.show import detail_blocks, load_detail
from benchseal.stored.folder import RunFolder


@click.command()
@click.argument("run", type=click.Path(path_type=Path))
@click.argument("question")
@click.option("--trial", type=click.IntRange(min=1), default=1, show_default=True, metavar="N", help="Which attempt.")
@stored_dataset_option
@json_option
def show(run: Path, question: str, trial: int, dataset: str | None, as_json: bool) -> None:
    """Print one QUESTION of a run, such as conv-26/37, from prompt to score."""
    detail = load_detail(RunFolder.open(run, dataset), question, trial)
    emit(detail, detail_blocks(detail), as_json, holds=detail.status == "measured")
