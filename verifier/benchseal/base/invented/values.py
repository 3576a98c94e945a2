"""Invent values that occur nowhere else, and find them again whatever their case and spacing."""

import string
from random import Random
from typing import Literal

ValueKind = Literal["name", "town", "number"]

_ONSETS = ("b", "br", "c", "d", "dr", "f", "g", "gr", "h", "j", "k", "l", "m", "n", "p", "r", "s", "t", "tr", "v", "z")
_VOWELS = "aeio"
_LINKS = ("lk", "lm", "lv", "mb", "nd", "nt", "rd", "rm", "rn", "rv", "sk", "st")
_CONSONANTS = "bdlmnrstv"
_ENDINGS: dict[ValueKind, tuple[str, ...]] = {
    "name": ("an", "ek", "el", "en", "ia", "in", "is", "on", "or", "us"),
    "town": ("bury", "dale", "field", "ford", "gate", "haven", "mouth", "stead", "ton", "wick"),
}
_LOWER_CASE = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_SEPARATORS = bytes(byte for byte in range(256) if not bytes([byte]).isalnum())


def squeezed(text: str | bytes) -> bytes:
    """Only the ASCII letters and digits, in lower case. A value is in a text if its squeezed form is in the text's."""
    content = text.encode(errors="replace") if isinstance(text, str) else text
    return content.translate(_LOWER_CASE, _SEPARATORS)


class Inventor:
    """Makes values that can be pronounced. None is part of another, or of the text to `avoid`."""

    def __init__(self, random: Random, avoid: str = "") -> None:
        self._random = random
        self._avoided = squeezed(avoid)
        self._made: list[bytes] = []

    def value(self, kind: ValueKind) -> str:
        while True:
            value = self._draw(kind)
            form = squeezed(value)
            if form not in self._avoided and not any(form in other or other in form for other in self._made):
                self._made.append(form)
                return value

    def _draw(self, kind: ValueKind) -> str:
        if kind == "number":
            return str(self._random.randrange(100_000, 1_000_000))
        middle = (_CONSONANTS,) if kind == "name" else ()
        parts = (_ONSETS, _VOWELS, _LINKS, _VOWELS, *middle, _ENDINGS[kind])
        return "".join(map(self._random.choice, parts)).capitalize()
