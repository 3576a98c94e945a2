"""Blocks on a terminal. Text goes in as `Text`, so that none of it is read as markup."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from benchseal.base.console import printable
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table, Verbatim

_STYLES = {"plain": "", "finding": "bold yellow", "warning": "yellow", "quiet": "dim"}


def print_blocks(blocks: Iterable[Block]) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 120
    previous: Block | None = None
    for block in blocks:
        if previous and (isinstance(block, Heading | Table) or isinstance(previous, Table)):
            console.print()
        match block:
            case Heading(text):
                console.print(Text(printable(text), "bold"), soft_wrap=True)
            case Paragraph(text, tone):
                console.print(Text(printable(text), _STYLES[tone]), soft_wrap=True)
            case Verbatim(text):
                console.print(Text("\n".join(f"  {line}" for line in printable(text).split("\n"))), soft_wrap=True)
            case Table():
                console.print(_table(block))
        previous = block


def _table(block: Table) -> RichTable:
    table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="")
    for column, name in enumerate(block.header):
        table.add_column(
            Text(printable(name)), justify="right" if block.holds_figures(column) else "left", overflow="fold"
        )
    for number, row in enumerate(block.rows):
        table.add_row(*(Text(printable(cell)) for cell in row), style="bold cyan" if number == block.highlight else "")
    return table
