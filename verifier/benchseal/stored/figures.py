"""Compare the figures that a bundle or a run states with those that its files give."""

import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from benchseal.base.words import shorten
from benchseal.errors import UsageError
from benchseal.scoring.report import EDITION, Report
from benchseal.stored.migrations import Edition, corrections_since

_TOLERANCE = 1e-9
_OPTIONAL = "errata"  # a download that either machine may lack


class Checked(NamedTuple):
    changes: tuple[str, ...] = ()
    corrections: tuple[str, ...] = ()  # notes on figures that were right by the rules of their day


def check_report(stated: Any, report: Report, by_edition: Callable[[int], Report]) -> Checked:
    """Check a stored report.json by the rules that wrote it. `report` is what the same files give today."""
    document = stated if isinstance(stated, dict) else {}
    edition = document.get("edition", Edition.FIRST)
    if not isinstance(edition, int) or edition < Edition.FIRST:
        return Checked((f"In report.json, edition is {_shown(edition)}, which no release writes.",))
    if edition > EDITION:
        raise UsageError(f"report.json is of edition {edition}, and this benchseal knows {EDITION}. Upgrade benchseal.")
    changes = list(changed_figures(stated, _figures(report) | {"edition": edition}))
    corrections = []
    if changes and edition < EDITION:
        corrections.append(
            "An earlier release wrote the stored report, which is right by that release's rules. "
            f"The figures shown here are corrected: {corrections_since(edition)}."
        )
        changes = list(changed_figures(stated, _figures(by_edition(edition))))
    if isinstance(stated, dict) and stated.get("metric") != report.metric:
        changes.insert(0, f"the metric is not that of these answers, {report.metric}.")
    return Checked(tuple(f"In report.json, {change}" for change in changes), () if changes else tuple(corrections))


def _figures(report: Report) -> dict[str, Any]:
    """Findings are left out: they are always decided anew, and a later release may find more."""
    return report.model_dump(mode="json", exclude={"findings"})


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
