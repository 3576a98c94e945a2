"""The lines of CSV and TSV files."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Literal

from benchseal import limits
from benchseal.errors import UsageError

SEPARATORS = ",\t;|"

Line = tuple[int, list[str]]
"""The number that an editor gives it, and its cells."""


def table_lines(text: Iterable[str], name: str, separator: str, *, quoted: bool = True) -> Iterator[Line]:
    csv.field_size_limit(limits.RESULTS_BYTES)
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(text, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"{name}, line {number}: not valid CSV ({error}). Check the quotes there.") from None


def first_lines(start: str, separator: str, most: int) -> list[list[str]]:
    """The cells at the start of a table, read leniently, by which to choose the separator."""
    csv.field_size_limit(limits.RESULTS_BYTES)
    return list(islice(csv.reader(io.StringIO(start, newline=None), delimiter=separator, skipinitialspace=True), most))


def is_blank(cells: Sequence[str]) -> bool:
    return not any(map(str.strip, cells))


def as_row(header: Sequence[str], line: Line, name: str, separator: str) -> dict[str, str]:
    number, cells = line
    if not is_blank(cells[len(header) :]):
        raise UsageError(
            f"{name}, line {number}: {len(cells)} cells under a header of {len(header)}. "
            f"Put quotes around any cell that holds {separator!r}."
        )
    return dict(zip(header, cells, strict=False))


def distinct_names(titles: Sequence[Any]) -> list[str]:
    names = [str(title).strip() or f"column {number}" for number, title in enumerate(titles, 1)]
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} {number}" for number, name in enumerate(names, 1)]
