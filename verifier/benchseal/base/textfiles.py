"""Read text and JSON as people really save them."""

import codecs
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from math import inf
from pathlib import Path
from typing import IO, Any, TextIO

from benchseal import limits
from benchseal.base.console import say_once
from benchseal.errors import UsageError

_STREAMED_FROM_BYTES = 16 * limits.MB
_NEXT_VALUE = re.compile(r"[^ \t\n\ufeff]")
_CONTAINERS = (dict, list)
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = b"" if (too_large := path.stat().st_size > limit) else file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if too_large or len(content) > limit:
        raise UsageError(f"{path} is larger than the limit of {limits.in_words(limit)}. Give a smaller file.")
    return content


def encoding_of(content: bytes) -> str | None:
    """The encoding of a user's file, or None if it is not text."""
    from charset_normalizer import from_bytes

    fitting = from_bytes(content, cp_isolation=_ENCODINGS, threshold=inf, preemptive_behaviour=False)
    # The library's own ranking puts Windows-1252 above valid UTF-8 for some short texts.
    return min((match.encoding for match in fitting), key=_ENCODINGS.index, default=None)


def open_text(content: bytes, name: str) -> TextIO:
    """A user's file as text with Unix line ends. Windows-1252 is named, since another code page can pass for it."""
    encoding = encoding_of(content)
    if encoding is None:
        raise UsageError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    if encoding == "cp1252":
        say_once(f"{name} was read as Windows-1252.")
    return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig" if encoding == "utf_8" else encoding)


def decode(content: bytes, name: str) -> str:
    return open_text(content, name).read()


def read_text(path: Path, limit: int = limits.CONFIG_BYTES) -> str:
    return decode(read_bytes(path, limit), str(path))


def as_utf8(file: IO[bytes], name: str) -> IO[bytes]:
    """A user's file as a stream of UTF-8. One that is too large to decode whole has to be UTF-8 already."""
    start = file.read(_STREAMED_FROM_BYTES + 1)
    if len(start) <= _STREAMED_FROM_BYTES:
        return io.BytesIO(decode(start, name).encode())
    file.seek(len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0)
    return file


def too_deep(name: str) -> UsageError:
    return UsageError(f"{name} is nested more than {limits.NESTING} levels deep. Flatten it.")


def check_nesting(document: object, name: str) -> None:
    level: Iterable[object] = [document]
    for _ in range(limits.NESTING + 1):
        # Each only once, since YAML's aliases can name the same one without end.
        containers = {id(value): value for value in level if type(value) is not str and isinstance(value, _CONTAINERS)}
        if not containers:
            return
        level = chain.from_iterable([each.values() if isinstance(each, dict) else each for each in containers.values()])
    raise too_deep(name)


@contextmanager
def json_faults(name: str) -> Iterator[None]:
    """Turns what can go wrong while decoding JSON into an error that names the place."""
    try:
        yield
    except json.JSONDecodeError as error:
        place = f"{name}, line {error.lineno}, column {error.colno}"
        raise UsageError(f"{place}: not valid JSON ({error.msg}). Mend it there.") from None
    except UnicodeDecodeError as error:
        raise UsageError(f"{name}, byte {error.start}: this is not UTF-8 text. Restore the file.") from None
    except RecursionError:
        raise too_deep(name) from None
    except ValueError:
        raise UsageError(f"{name} holds a number with thousands of digits. Put it in quotes.") from None


def parse_json(content: str | bytes, name: str) -> Any:
    """JSON from text, or from the bytes of a file of our own, which are UTF-8."""
    with json_faults(name):
        document = json.loads(content.decode() if isinstance(content, bytes) else content)
    check_nesting(document, name)
    return document


def json_values(text: str, decoder: json.JSONDecoder) -> Iterator[Any]:
    """The values of JSON Lines, or of any other JSON that follows one upon the other."""
    position = 0
    while start := _NEXT_VALUE.search(text, position):
        value, position = decoder.raw_decode(text, start.start())
        yield value


def read_own_json(path: Path, limit: int = limits.RESULTS_BYTES) -> Any:
    return parse_json(read_bytes(path, limit), str(path))


def json_items(path: Path) -> Iterator[Any]:
    """The items of a file's top-level list, and none if it holds anything else. A large file is streamed, as UTF-8."""
    if path.stat().st_size <= _STREAMED_FROM_BYTES:
        document = parse_json(read_text(path, limits.RESULTS_BYTES), str(path))
        yield from document if isinstance(document, list) else ()
        return
    import ijson

    with path.open("rb") as file:
        try:
            for item in ijson.items(as_utf8(file, str(path)), "item", use_float=True):
                check_nesting(item, str(path))
                yield item
        except (ijson.JSONError, UnicodeError) as error:
            cause = str(error).partition("\n")[0]
            place = f"{path}, before byte {file.tell():,}"
            raise UsageError(f"{place}: not valid JSON ({cause}). Mend it, and save it as UTF-8.") from None


def as_text(value: object) -> str:
    """An answer as the metric reads it: null is empty, and any other value goes through `str`."""
    text = "" if value is None else str(value)
    return text if text.isascii() else text.encode(errors="replace").decode()
