"""Read text and JSON as people really save them."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchseal import limits
from benchseal.errors import UsageError

_STREAMED_FROM_BYTES = 16 * limits.MB
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_UTF8_SEQUENCE = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = b"" if (too_large := path.stat().st_size > limit) else file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if too_large or len(content) > limit:
        raise UsageError(f"{path} is larger than the limit of {limits.in_words(limit)}. Give a smaller file.")
    return content


def encoding_of(content: bytes) -> str:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    match content[:2]:
        case first if len(first) == 2 and first.count(0) == 1:
            return "utf-16-le" if first[1] == 0 else "utf-16-be"
        case _:
            return "utf-8"


def decode(content: bytes, name: str) -> str:
    """Text with Unix line ends, from UTF-8, UTF-16, UTF-32 or the Western code page of Windows."""
    encoding = encoding_of(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        # Damaged UTF-8 would also decode as Windows-1252, to the wrong letters.
        if encoding != "utf-8" or _UTF8_SEQUENCE.search(content) or b"\0" in content:
            raise UsageError(f"{name}, byte {error.start}: this is not {encoding} text. Save it as UTF-8.") from None
        text = content.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit: int = limits.CONFIG_BYTES) -> str:
    return decode(read_bytes(path, limit), str(path))


def too_deep(name: str) -> UsageError:
    return UsageError(f"{name} is nested more than {limits.NESTING} levels deep. Flatten it.")


def check_nesting(document: object, name: str) -> None:
    level = [document]
    for _ in range(limits.NESTING + 1):
        containers = {id(value): value for value in level if isinstance(value, (dict, list))}.values()
        if not containers:
            return
        level = [item for value in containers for item in (value.values() if isinstance(value, dict) else value)]
    raise too_deep(name)


@contextmanager
def json_faults(name: str) -> Iterator[None]:
    """Turns what can go wrong while decoding JSON into an error that names the place."""
    try:
        yield
    except json.JSONDecodeError as error:
        place = f"{name}, line {error.lineno}, column {error.colno}"
        raise UsageError(f"{place}: not valid JSON ({error.msg}). Mend it there.") from None
    except RecursionError:
        raise too_deep(name) from None
    except ValueError:
        raise UsageError(f"{name} holds a number with thousands of digits. Put it in quotes.") from None


def parse_json(text: str, name: str) -> Any:
    with json_faults(name):
        document = json.loads(text)
    check_nesting(document, name)
    return document


def json_items(path: Path) -> Iterator[Any]:
    """The items of a file's top-level list, and none if it holds anything else. A large file is read as a stream."""
    if path.stat().st_size <= _STREAMED_FROM_BYTES:
        document = parse_json(read_text(path, _STREAMED_FROM_BYTES), str(path))
        yield from document if isinstance(document, list) else ()
        return
    import ijson

    with path.open("rb") as file:
        encoding = encoding_of(file.read(limits.MB))
        file.seek(0)
        try:
            for item in ijson.items(codecs.EncodedFile(file, "utf-8", encoding), "item", use_float=True):
                check_nesting(item, str(path))
                yield item
        except (ijson.JSONError, UnicodeError) as error:
            cause = str(error).partition("\n")[0]
            raise UsageError(f"{path}, before byte {file.tell():,}: not valid JSON in {encoding} ({cause}).") from None


def as_text(value: object) -> str:
    """An answer as the metric reads it: null is empty, and any other value goes through `str`."""
    text = "" if value is None else str(value)
    return text if text.isascii() else text.encode(errors="replace").decode()
