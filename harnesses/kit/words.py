"""English text as search terms."""

import re

_WORD = re.compile(r"[^\W_]+")


def terms(text: str) -> list[str]:
    return _WORD.findall(text.lower())
