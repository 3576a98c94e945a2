"""The built-in embedder. Texts that share words get similar vectors, and that is all it knows of meaning."""

import hashlib
import math
import re
import struct

_PLACES = struct.Struct("<4I")  # a word has several, so that it survives a collision or a vector that is cut short
_FULL_WEIGHT_LETTERS = 8


def hashed_words(given: str | list[int], size: int) -> list[float]:
    """A vector of length 1, for a text or its token ids. Longer words weigh more, as they are rarer."""
    words = re.findall(r"\w+", given.casefold()) if isinstance(given, str) else map(str, given)
    vector = [0.0] * size
    for word in set(words):
        for place in _PLACES.unpack(hashlib.shake_128(word.encode()).digest(_PLACES.size)):
            vector[(place >> 1) % size] += min(len(word), _FULL_WEIGHT_LETTERS) * (1 if place & 1 else -1)
    if not (length := math.hypot(*vector)):
        return [1.0, *vector[1:]]
    return [round(value / length, 6) if value else 0.0 for value in vector]
