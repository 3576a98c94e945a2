"""Parse and hash a long text once, where a sandbox sends it again with each question.

In later requests a short stand-in takes the text's place while they are parsed and checked. The calls are the same.
"""

import re
import secrets

import orjson

from benchseal.gateway.hashes import Hashes

_STAND_IN = secrets.token_hex(16).encode()
_STRING = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?', re.DOTALL)
_SHORTEST = 8192  # bytes that are worth it
_MARGIN = 1024  # bytes kept at each end: checks read a string's start, and questions may begin alike
_MOST_SEARCHES = 4


class SharedText:
    """A stretch inside one JSON string, with all that a request holds before it."""

    def __init__(self, body: bytes, start: int, end: int) -> None:
        self._before, self._through = body[:start], body[:end]
        self._written = orjson.dumps(orjson.loads(b'"%b"' % body[start:end]))[1:-1]
        self._hashed: dict[tuple[str, bytes], Hashes] = {}

    def shortened(self, body: bytes) -> bytes | None:
        """The request with the stand-in, if it begins in the same way."""
        return self._before + _STAND_IN + body[len(self._through) :] if body.startswith(self._through) else None

    def restored(self, route: str, body: bytes) -> Hashes:
        """A call's body, which was written with the stand-in, with the text in its place."""
        before, found, after = body.partition(_STAND_IN)
        if not found:  # it was in a field that a call leaves out
            return Hashes.of(route, body)
        if (route, before) not in self._hashed:
            self._hashed = {(route, before): Hashes.of(route, before + self._written)}
        return self._hashed[route, before].followed_by(after)


class SharedTextFinder:
    """Watches the requests of one sandbox."""

    def __init__(self) -> None:
        self._text: SharedText | None = None
        self._previous = b""
        self._searches = 0

    def shorten(self, body: bytes) -> tuple[bytes, SharedText | None]:
        """The request, and the text that was taken out of it, if any."""
        if self._text and (short := self._text.shortened(body)):
            return short, self._text
        if self._searches < _MOST_SEARCHES and len(body) > _SHORTEST:
            previous, self._previous = self._previous, body
            if previous.startswith(body[:_SHORTEST]):
                self._searches += 1
                self._text, self._previous = _longest_text(body, _common_length(body, previous)), b""
        return body, None


def _common_length(one: bytes, other: bytes) -> int:
    """To the nearest `_MARGIN` below."""
    ends = range(_MARGIN, len(one) + 1, _MARGIN)
    return next((end for end in ends if one[end - _MARGIN : end] != other[end - _MARGIN : end]), len(one)) - _MARGIN


def _longest_text(body: bytes, within: int) -> SharedText | None:
    """It starts and ends after a space, and so never inside an escape or a character."""
    opening, closing = max((found.span() for found in _STRING.finditer(body, 0, within)), key=_length, default=(0, 0))
    start, end = body.find(b" ", opening + _MARGIN) + 1, body.rfind(b" ", 0, max(closing - _MARGIN, 0)) + 1
    try:
        return SharedText(body, start, end) if start and end - start >= _SHORTEST // 2 else None
    except orjson.JSONDecodeError:
        return None


def _length(span: tuple[int, int]) -> int:
    return span[1] - span[0]
