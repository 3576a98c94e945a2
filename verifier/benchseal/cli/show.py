from pathlib import Path
from typing import Any

import click

from benchseal.cli.opening import open_options
from benchseal.cli.shared import emit, json_option
from benchseal.commands.opening import OpenOptions, open_all
from benchseal.commands.show import details_in, question_detail
from benchseal.commands.show_text import detail_blocks


@click.command()
@click.argument("run", metavar="RUN|PATH", type=click.Path(path_type=Path))
@click.argument("question")
@click.option("--trial", type=click.IntRange(min=1), default=1, show_default=True, metavar="N", help="Which attempt.")
@open_options
@json_option
def show(run: Path, question: str, trial: int, as_json: bool, **options: Any) -> None:
    """Print one QUESTION of any result, such as conv-26/37, from prompt to score. A matrix shows it in each run."""
    with open_all([run], OpenOptions(**options)) as opened:
        if not opened.has_matrix:
            detail = question_detail(opened.only_result(), question, trial)
            return emit(detail, detail_blocks(detail), as_json, holds=detail.status == "measured")
        details = details_in(opened.results, question, trial)
    blocks = (block for name, detail in details.items() for block in detail_blocks(detail, name))
    is_measured = all(detail.status == "measured" for detail in details.values())
    return emit({"format": 1, "results": details}, blocks, as_json, holds=is_measured)
