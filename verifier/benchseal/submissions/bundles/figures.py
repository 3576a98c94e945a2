"""Compare the figures that a bundle states with those that its files give."""

import json
from collections.abc import Iterator
from typing import Any

from benchseal.reporting.document import shorten

_TOLERANCE = 1e-9
_OPTIONAL = "errata"  # a download that either machine may lack


def changed_figures(stated: Any, found: Any, place: str = "") -> Iterator[str]:
    """Words, and keys that only one side has, are passed over: they differ between releases."""
    if isinstance(stated, dict) and isinstance(found, dict):
        for name in (name for name in found if name in stated):
            if name != _OPTIONAL or (stated[name] and found[name]):
                yield from changed_figures(stated[name], found[name], f"{place}.{name}".removeprefix("."))
    elif isinstance(stated, list) and isinstance(found, list) and len(stated) == len(found):
        for position, pair in enumerate(zip(stated, found, strict=True)):
            yield from changed_figures(*pair, f"{place}[{position}]")
    elif (_has_figure(stated) or (stated is not None and _has_figure(found))) and not _agree(stated, found):
        yield f"{place or 'the whole'} is {_shown(stated)}, and the files give {_shown(found)}."


def _has_figure(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_figure, value.values() if isinstance(value, dict) else value))
    return isinstance(value, int | float)


def _agree(stated: Any, found: Any) -> bool:
    if isinstance(stated, int | float) and isinstance(found, float):
        return found - _TOLERANCE <= stated <= found + _TOLERANCE
    return bool(stated == found)


def _shown(value: Any) -> str:
    return shorten(json.dumps(value), 60)
