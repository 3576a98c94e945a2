"""Blocks as Markdown, in which no text becomes a link, a tag or a table cell."""

import re
from collections.abc import Iterable

from benchseal.base.console import printable
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table, Verbatim

_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[#+=-](?=.)|(?<=^\d)[.)](?= )")
_ENTITIES = str.maketrans({"<": "&lt;", ">": "&gt;", "&": "&amp;"})


def to_markdown(blocks: Iterable[Block]) -> str:
    """The first block, if it is a heading, is the title."""
    return "\n\n".join(_render(block, "##" if position else "#") for position, block in enumerate(blocks)) + "\n"


def escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split())).translate(_ENTITIES)


def _render(block: Block, heading_mark: str) -> str:
    match block:
        case Heading(text):
            return f"{heading_mark} {escape(text)}"
        case Paragraph(text, tone):
            return f"> {escape(text)}" if tone in ("finding", "warning") else escape(text)
        case Verbatim(text):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return f"{fence}text\n{printable(text).rstrip()}\n{fence}"
        case Table(header, rows, highlight):
            lines = [
                list(map(escape, header)),
                ["---:" if block.holds_figures(column) else "---" for column in range(len(header))],
                *(
                    [f"**{escape(cell)}**" if number == highlight and cell else escape(cell) for cell in row]
                    for number, row in enumerate(rows)
                ),
            ]
            return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
