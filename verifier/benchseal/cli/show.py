from pathlib import Path
from typing import Any

import click

from benchseal.cli.shared import emit, json_option
from benchseal.cli.verify import import_options
from benchseal.commands.show import load_detail
from benchseal.commands.show_text import detail_blocks
from benchseal.commands.verify import ImportOptions


@click.command()
@click.argument("run", metavar="RUN|PATH", type=click.Path(path_type=Path))
@click.argument("question")
@click.option("--trial", type=click.IntRange(min=1), default=1, show_default=True, metavar="N", help="Which attempt.")
@import_options
@json_option
def show(run: Path, question: str, trial: int, as_json: bool, **options: Any) -> None:
    """Print one QUESTION of a run, such as conv-26/37, from prompt to score.

    It also reads another tool's results, and the folder in which `judge` saved those.
    """
    detail = load_detail(run, ImportOptions(**options), question, trial)
    emit(detail, detail_blocks(detail), as_json, holds=detail.status == "measured")
