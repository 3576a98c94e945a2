"""Read JSON, JSON Lines and tables as a stream of records, each with its place in the file."""

import io
import json
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any

import ijson

from benchseal import limits
from benchseal.base.tables import SEPARATORS, as_row, distinct_names, first_lines, is_blank, table_lines
from benchseal.base.textfiles import json_faults, json_values
from benchseal.errors import UsageError
from benchseal.logs.files import LogFile, Meter

Records = Iterator[tuple[str, Any]]
"""Each is a place, such as `logs.csv, line 7`, and what stands there. An empty row is None."""

_SNIFFED_BYTES = 256 * 1024
_SNIFFED_LINES = 50
_FEWEST_COLUMNS = 2
_PARSED_WHOLE_BYTES = 16 * limits.MB
_DECODER = json.JSONDecoder(strict=False)


def read_records(log: LogFile, meter: Meter, known_names: Callable[[Sequence[str]], int]) -> Records:
    """`known_names` says how many of a line's cells are the names of fields, by which a table's header is found."""
    with log.open() as file:
        start = _peek(file, _SNIFFED_BYTES).decode(errors="replace")
        if not start.strip():
            raise UsageError(f"{log.name} is empty. Check the path.")
        is_json = start.lstrip().startswith(("{", "["))
        titles, separator = ([], "") if is_json else _header(start, known_names)
        if is_json or (".json" in log.path.name.casefold() and known_names(titles) < _FEWEST_COLUMNS):
            records = _from_json(file, log.name, meter)
        else:
            records = _from_table(meter.reading(file, log.name), log.name, titles, separator)
        for record in records:
            meter.end_record()
            yield record


def _peek(file: IO[bytes], size: int) -> bytes:
    position = file.tell()
    content = file.read(size)
    file.seek(position)
    return content


def _header(start: str, known_names: Callable[[Sequence[str]], int]) -> tuple[list[str], str]:
    """The line that names the most fields, were the file a table, and the separator with which it does."""
    candidates = ((cells, each) for each in SEPARATORS for cells in first_lines(start, each, _SNIFFED_LINES))
    return max(candidates, key=lambda pair: (known_names(pair[0]), sum(map(bool, pair[0]))))


def _from_table(file: IO[bytes], name: str, titles: list[str], separator: str) -> Records:
    header, has_begun = distinct_names(titles), False
    for line in table_lines(io.TextIOWrapper(file, "utf-8"), name, separator):
        number, cells = line
        if cells == titles:  # it comes again where files were joined
            has_begun = True
        elif has_begun:
            yield f"{name}, line {number}", None if is_blank(cells) else as_row(header, line, name, separator)


def _from_json(file: IO[bytes], name: str, meter: Meter) -> Records:
    if _begins_with_a_whole_line(start := _peek(file, limits.CHAT_RECORD_BYTES)):
        return _from_lines(meter.reading(file, name), name)
    if len(start) > _PARSED_WHOLE_BYTES:
        return _from_stream(file, name, meter)
    meter.end_record()
    meter.count(len(start), name)
    with json_faults(name):
        values = list(json_values(start.decode(), _DECODER))
    return ((name if len(values) == 1 else f"{name}, value {n}", value) for n, value in enumerate(values, 1))


def _begins_with_a_whole_line(start: bytes) -> bool:
    """Whether the first line is a value of its own, and more follows."""
    line, _, rest = start.lstrip().partition(b"\n")
    try:
        return bool(rest.strip()) and _DECODER.decode(line.decode()) is not None
    except (ValueError, RecursionError):
        return False


def _from_lines(file: IO[bytes], name: str) -> Records:
    for number, line in enumerate(io.TextIOWrapper(file, "utf-8"), 1):
        place, text = f"{name}, line {number}", line.lstrip("\ufeff")
        try:
            yield place, _DECODER.decode(text) if text.strip() else None
        except (ValueError, RecursionError) as error:
            if isinstance(error, json.JSONDecodeError):
                error.lineno, error.colno = number, error.pos + 1
            with json_faults(name if isinstance(error, json.JSONDecodeError) else place):
                raise


def _from_stream(file: IO[bytes], name: str, meter: Meter) -> Records:
    """The items of a large list, which may be the first list of objects within an object."""
    number = 0
    try:
        position = file.tell()
        prefix, around = _first_list(Meter().reading(file, name), name)
        file.seek(position)
        for number, item in enumerate(ijson.items(meter.reading(file, name), prefix, use_float=True), 1):
            yield f"{name}, item {number}", around | item if isinstance(item, dict) else item
    except ijson.JSONError as error:
        cause = str(error).partition("\n")[0]
        raise UsageError(f"{name}, after item {number}: not valid JSON ({cause}). Mend it there.") from None


def _first_list(file: IO[bytes], name: str) -> tuple[str, dict[str, Any]]:
    """The path of its items as ijson writes it, and the plain values before it, such as the user's id."""
    around: dict[str, Any] = {}
    for prefix, event, value in ijson.parse(file, use_float=True):
        if event in ("start_map", "start_array") and prefix.split(".")[-1] == "item" and prefix.count(".") <= 1:
            return prefix, around
        if event in ("string", "number") and "." not in prefix:
            around[prefix] = value
    raise UsageError(f"{name} holds no list of conversations or messages. Save it as JSON Lines.")
