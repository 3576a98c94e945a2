"""CSV and TSV as spreadsheets save them: any separator, a title above the header, empty rows."""

from collections.abc import Sequence
from typing import Any, TextIO

from benchseal import limits
from benchseal.base.tables import SEPARATORS, Line, as_row, distinct_names, first_lines, is_blank, table_lines
from benchseal.errors import UsageError
from benchseal.imported.names import as_number, is_familiar
from benchseal.imported.questions import Questions

_SNIFFED_CHARACTERS = 4 * limits.MB
_SNIFFED_LINES = 300


def read_table(stream: TextIO, name: str, questions: Questions) -> list[dict[str, Any]]:
    """The rows, or none if no separator gives a column of questions."""
    head = stream.read(_SNIFFED_CHARACTERS)
    separator = max(SEPARATORS, key=lambda separator: _fit(head, separator, questions))
    try:
        lines = _lines(stream, name, separator, quoted=True)
    except UsageError:
        if not _fit(head, separator, questions)[0]:
            return []
        # A TSV that was joined by hand has quotes that mean nothing.
        lines = _lines(stream, name, separator, quoted=False) if separator == "\t" else []
        if len({len(cells) for _, cells in lines[1:]}) != 1:
            raise
    header, first = find_header([cells for _, cells in lines], questions)
    titles = lines[first - 1][1] if first else None
    return [as_row(header, line, name, separator) for line in lines[first:] if line[1] != titles]


def find_header(lines: Sequence[Sequence[Any]], questions: Questions) -> tuple[list[str], int]:
    """Distinct names for the columns, and the position of the first line of data."""
    found = ((row, n) for row, cells in enumerate(lines) for n, cell in enumerate(cells) if questions.find(cell))
    first, column = next(found, (len(lines), 0))
    # Above the first known question there may be a title, a header, and rows whose questions are unknown.
    above = [row for row in range(first if first < len(lines) else 0) if column < len(lines[row])]
    if titled := [row for row in above if _may_be_header(lines[row], lines[first], column)]:
        header = max(titled, key=lambda row: (_is_full(lines[row], lines[first]), sum(map(is_familiar, lines[row]))))
        return distinct_names(lines[header]), header + 1
    first = next((row for row in above if _is_data(lines[row], lines[first], column)), first)
    return distinct_names([""] * max(map(len, lines), default=0)), first


def _may_be_header(line: Sequence[Any], known: Sequence[Any], column: int) -> bool:
    cell = line[column]
    return isinstance(cell, str) and 0 < len(cell.split()) <= 3 and not _is_data(line, known, column)


def _is_data(line: Sequence[Any], known: Sequence[Any], column: int) -> bool:
    """Whether it asks something, or has a number where the known row has one. A header may number all its columns."""
    numbers = [as_number(a) is not None and as_number(b) is not None for a, b in zip(line, known, strict=False)]
    asks = str(line[column]).rstrip().endswith("?")
    return _is_full(line, known) and (asks or (any(numbers) and as_number(line[column]) is None))


def _is_full(line: Sequence[Any], known: Sequence[Any]) -> bool:
    return sum(cell != "" for cell in line) > sum(cell != "" for cell in known) / 2


def _fit(head: str, separator: str, questions: Questions) -> tuple[int, int]:
    """How many questions get a cell of their own, and then how many cells the first line has."""
    lines = first_lines(head, separator, _SNIFFED_LINES)
    found = sum(any(map(questions.find, cells)) for cells in lines if len(cells) > 1)
    return found, len(lines[0]) if lines else 0


def _lines(stream: TextIO, name: str, separator: str, *, quoted: bool) -> list[Line]:
    stream.seek(0)
    return [line for line in table_lines(stream, name, separator, quoted=quoted) if not is_blank(line[1])]
