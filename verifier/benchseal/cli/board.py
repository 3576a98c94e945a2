from pathlib import Path

import click

from benchseal.base import storage
from benchseal.base.console import say
from benchseal.cli.shared import emit, json_option
from benchseal.commands.board.entries import make_board
from benchseal.commands.board.text import TITLE, board_blocks, entry_blocks
from benchseal.reporting.html.page import to_html
from benchseal.reporting.markdown import to_markdown


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="board",
    show_default=True,
    help="The folder for board.md and board.html.",
)
@click.option("--dataset", metavar="NAME|FOLDER", help="[default: a run's or bundle's own, else locomo]")
@json_option
def board(folder: Path, output: Path, dataset: str | None, as_json: bool) -> None:
    """Build a leaderboard from a folder of bundles, runs and result files. Each is verified first."""
    result = make_board(folder, dataset, output)
    page = [*board_blocks(result), *entry_blocks(result)]
    storage.write(output / "board.md", to_markdown(page))
    storage.write(output / "board.html", to_html(TITLE, page))
    say(f"Wrote {output / 'board.md'} and {output / 'board.html'}.")
    emit(result, board_blocks(result), as_json)
