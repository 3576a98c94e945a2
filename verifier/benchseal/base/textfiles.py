"""Read text and JSON as people really save them."""

import codecs
import io
import json
import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from math import inf
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from benchseal import limits
from benchseal.base.console import say_once
from benchseal.errors import UsageError

_STREAMED_FROM_BYTES = 16 * limits.MB
_NOT_WESTERN = re.compile(rb"\0|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = b"" if (too_large := path.stat().st_size > limit) else file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if too_large or len(content) > limit:
        raise UsageError(f"{path} is larger than the limit of {limits.in_words(limit)}. Give a smaller file.")
    return content


def _is_utf8(file: BinaryIO) -> bool:
    if b"\0" in file.read(2):  # UTF-16 with no mark, which can be valid UTF-8 too
        return False
    file.seek(0)
    try:
        deque(codecs.iterdecode(iter(partial(file.read, 1 << 15), b""), "utf-8"), maxlen=0)
    except UnicodeDecodeError:
        return False
    return True


def encoding_of(content: bytes) -> str | None:
    """UTF-8, UTF-16, UTF-32 or the Western code page of Windows. None for anything else."""
    if _is_utf8(io.BytesIO(content)):
        return "utf-8-sig"
    from charset_normalizer import from_bytes

    # Binary data and damaged UTF-8 would pass for the code page, with the wrong letters.
    narrow = [] if _NOT_WESTERN.search(content) else ["cp1252"]
    candidates = ["utf_16", "utf_32", *(["utf_16_le", "utf_16_be"] if b"\0" in content[:2] else narrow)]
    best = from_bytes(content, cp_isolation=candidates, threshold=inf, preemptive_behaviour=False).best()
    return None if best is None else best.encoding


def open_text(content: bytes, name: str) -> TextIO:
    """Text with Unix line ends. An encoding other than UTF-8 is named, since another code page can pass for ours."""
    encoding = encoding_of(content)
    if encoding is None:
        place = len(re.split("[\0\udc80-\udcff]", content.decode(errors="surrogateescape"), maxsplit=1)[0].encode())
        raise UsageError(f"{name}, byte {place}: this is not utf-8 text. Save it as UTF-8.")
    if encoding != "utf-8-sig":
        say_once(f"{name} was read as {'Windows-1252' if encoding == 'cp1252' else 'UTF-' + encoding[4:6]}.")
    return io.TextIOWrapper(io.BytesIO(content), encoding)


def decode(content: bytes, name: str) -> str:
    return open_text(content, name).read()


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
    """The items of a file's top-level list, and none if it holds anything else. Large UTF-8 is read as a stream."""
    with path.open("rb") as file:
        if path.stat().st_size <= _STREAMED_FROM_BYTES or not _is_utf8(file):
            document = parse_json(read_text(path, limits.RESULTS_BYTES), str(path))
            yield from document if isinstance(document, list) else ()
            return
        import ijson

        file.seek(0)
        file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)
        try:
            for item in ijson.items(file, "item", use_float=True):
                check_nesting(item, str(path))
                yield item
        except (ijson.JSONError, UnicodeError) as error:
            cause = str(error).partition("\n")[0]
            raise UsageError(f"{path}, before byte {file.tell():,}: not valid JSON ({cause}). Mend it.") from None


def as_text(value: object) -> str:
    """An answer as the metric reads it: null is empty, and any other value goes through `str`."""
    text = "" if value is None else str(value)
    return text if text.isascii() else text.encode(errors="replace").decode()
