"""Open a result file, whatever its packing, encoding and syntax, as one JSON-like document."""

import gzip
import io
import json
import re
import zlib
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from benchseal import limits
from benchseal.base.textfiles import check_nesting, json_faults, json_values, open_text, read_bytes
from benchseal.errors import UsageError
from benchseal.imported.questions import Questions
from benchseal.imported.reading.shapes import lighten
from benchseal.imported.reading.tables import read_table

TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")

_GZIP_MARK = b"\x1f\x8b"
_WIDE = re.compile(r"[^\x00-\xff]+")


def suffix_of(path: Path) -> str:
    return Path(path.name.casefold().removesuffix(".gz")).suffix


def open_unpacked(path: Path) -> TextIO:
    if suffix_of(path) in SPREADSHEETS:
        raise UsageError(f"{path} is a spreadsheet. Save it as CSV.")
    return open_text(_unpack(read_bytes(path, limits.RESULTS_BYTES), str(path)), str(path))


def read_document(path: Path, questions: Questions) -> Any:
    """JSON Lines and tables become a list of rows."""
    name, suffix, stream = str(path), suffix_of(path), open_unpacked(path)
    start = stream.read(limits.MB).lstrip()
    stream.seek(0)
    if not start:
        raise UsageError(f"{name} is empty. Give a file that holds answers.")
    if suffix in TABLE_SUFFIXES or not start.startswith(("{", "[")):
        if rows := read_table(stream, name, questions):
            return rows
        if suffix in TABLE_SUFFIXES and not start.startswith(("{", "[")):
            return []
        stream.seek(0)
    return _read_json(stream, name, questions)


def _unpack(content: bytes, name: str) -> bytes:
    if not content.startswith(_GZIP_MARK):
        return content
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as file:
            unpacked = file.read(limits.RESULTS_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UsageError(f"{name} is a damaged gzip file ({error}). Pack it again.") from None
    if len(unpacked) > limits.RESULTS_BYTES:
        limit = limits.in_words(limits.RESULTS_BYTES)
        raise UsageError(f"{name} unpacks to more than the limit of {limit}. Leave out the fields that are not needed.")
    return unpacked


def _read_json(stream: TextIO, name: str, questions: Questions) -> Any:
    decoder = json.JSONDecoder(object_hook=partial(lighten, questions), strict=False)
    with json_faults(name):
        try:
            values = list(json_values("".join(map(_escape_wide, iter(partial(stream.read, limits.MB), ""))), decoder))
        except json.JSONDecodeError:
            # Escapes shift the columns, so the position comes from the text as it was written.
            stream.seek(0)
            values = list(json_values(stream.read(), decoder))
    document = values[0] if len(values) == 1 else values
    check_nesting(document, name)
    return document


def _escape_wide(chunk: str) -> str:
    """The same JSON in one byte for each character. One emoji would make the whole text take four."""
    return chunk if chunk.isascii() else _WIDE.sub(lambda match: json.dumps(match[0])[1:-1], chunk)
