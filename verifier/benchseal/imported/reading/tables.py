"""CSV and TSV as spreadsheets save them: any separator, a title above the header, empty rows."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, Literal, TextIO

from benchseal import limits
from benchseal.errors import UsageError
from benchseal.imported.questions import Questions

_SEPARATORS = ",\t;|"
_SNIFFED_CHARACTERS = 4 * limits.MB
_SNIFFED_LINES = 300


def read_table(stream: TextIO, name: str, questions: Questions) -> list[dict[str, Any]]:
    """The rows, or none if no separator gives a column of questions."""
    csv.field_size_limit(limits.RESULTS_BYTES)
    head = stream.read(_SNIFFED_CHARACTERS)
    separator = max(_SEPARATORS, key=lambda separator: _fit(head, separator, questions))
    try:
        lines = list(_lines(stream, name, separator, quoted=True))
    except UsageError:
        if not _fit(head, separator, questions)[0]:
            return []
        # A TSV that was joined by hand has quotes that mean nothing.
        lines = list(_lines(stream, name, separator, quoted=False)) if separator == "\t" else []
        if len({len(cells) for _, cells in lines[1:]}) != 1:
            raise
    header, first = find_header([cells for _, cells in lines], questions)
    for number, cells in lines[first:]:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise UsageError(
                f"{name}, line {number}: {len(cells)} cells under a header of {len(header)}. "
                f"Put quotes around any cell that holds {separator!r}."
            )
    titles = lines[first - 1][1] if first else None
    return [dict(zip(header, cells, strict=False)) for _, cells in lines[first:] if cells != titles]


def find_header(lines: Sequence[Sequence[Any]], questions: Questions) -> tuple[list[str], int]:
    """Distinct names for the columns, and the position of the first line of data."""
    found = ((row, column) for row, cells in enumerate(lines) for column in _question_columns(cells, questions))
    first, column = next(found, (len(lines), 0))
    for above in reversed(range(first if first < len(lines) else 0)):
        # The lines between the header and the first known question hold questions of another wording.
        if column < len(lines[above]) and _is_title(lines[above][column]):
            return distinct_names(lines[above]), above + 1
    return distinct_names([""] * max(map(len, lines), default=0)), first


def distinct_names(titles: Sequence[Any]) -> list[str]:
    names = [str(title).strip() or f"column {number}" for number, title in enumerate(titles, 1)]
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} {number}" for number, name in enumerate(names, 1)]


def _is_title(cell: object) -> bool:
    return isinstance(cell, str) and 0 < len(cell.split()) <= 3 and not cell.rstrip().endswith("?")


def _question_columns(cells: Sequence[Any], questions: Questions) -> Iterator[int]:
    return (column for column, cell in enumerate(cells) if questions.find(cell))


def _fit(head: str, separator: str, questions: Questions) -> tuple[int, int]:
    """How many questions get a cell of their own, and then how many cells the first line has."""
    lines = []
    with suppress(csv.Error):
        for cells, _ in zip(csv.reader(io.StringIO(head), delimiter=separator), range(_SNIFFED_LINES), strict=False):
            lines.append(cells)
    found = sum(any(map(questions.find, cells)) for cells in lines if len(cells) > 1)
    return found, len(lines[0]) if lines else 0


def _lines(stream: TextIO, name: str, separator: str, *, quoted: bool) -> Iterator[tuple[int, list[str]]]:
    """Each line that is not empty, with the number that an editor gives it."""
    stream.seek(0)
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(stream, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"{name}, line {number}: not valid CSV ({error}). Check the quotes there.") from None
