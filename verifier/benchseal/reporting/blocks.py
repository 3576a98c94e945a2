"""What a page is made of. Blocks hold plain text, and each renderer does its own escaping."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

_FIGURE = re.compile(r"[-+<$\[]*\d|-$|$")


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Literal["plain", "finding", "warning", "quiet"] = "plain"


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    highlight: int | None = None  # the row that the page is about

    def holds_figures(self, column: int) -> bool:
        return column > 0 and all(_FIGURE.match(row[column]) and len(row[column]) < 24 for row in self.rows)


@dataclass(frozen=True)
class Verbatim:
    text: str


Block = Heading | Paragraph | Table | Verbatim
