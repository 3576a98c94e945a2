from pathlib import Path
from typing import Any

import click

from benchseal.cli.opening import open_options
from benchseal.cli.shared import emit, json_option
from benchseal.commands.opening import OpenOptions, open_result
from benchseal.commands.show import question_detail
from benchseal.commands.show_text import detail_blocks


@click.command()
@click.argument("run", metavar="RUN|PATH", type=click.Path(path_type=Path))
@click.argument("question")
@click.option("--trial", type=click.IntRange(min=1), default=1, show_default=True, metavar="N", help="Which attempt.")
@open_options
@json_option
def show(run: Path, question: str, trial: int, as_json: bool, **options: Any) -> None:
    """Print one QUESTION of any result, such as conv-26/37, from prompt to score."""
    with open_result([run], OpenOptions(**options)) as result:
        detail = question_detail(result, question, trial)
    emit(detail, detail_blocks(detail), as_json, holds=detail.status == "measured")
