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
    tone: Literal["plain", "warning", "quiet"] = "plain"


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


def score(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def percent(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"


def dollars(value: float | None) -> str:
    if value is None:
        return "unknown"
    return f"${value:,.2f}" if value >= 1 or value == 0 else f"${value:.4f}" if value >= 0.0001 else "<$0.0001"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shorten(text: str, length: int) -> str:
    """The start and the end of a long text."""
    if len(text) <= length:
        return text
    return f"{text[: length // 2]} [... {len(text) - length // 2 * 2:,} characters ...] {text[-(length // 2) :]}"
