"""One file may hold the answers of several systems or trials. They are never averaged or mixed unasked."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from benchseal.errors import UsageError, unknown
from benchseal.imported.matching.alignment import Alignment, labels_of
from benchseal.imported.matching.fields import Fields
from benchseal.imported.questions import Slot
from benchseal.imported.reading.rows import Row, Sheet

_MOST_SYSTEMS = 100
_SAMPLED_QUESTIONS = 60


def select_rows(sheet: Sheet, where: Mapping[str, str]) -> Sheet:
    """The chosen rows, without the stored summary, which may be about the others."""
    rows = sheet.rows
    for name, wanted in where.items() if rows else ():
        values = [str(row.cells.get(name, row.labels.get(name, ""))) for row in rows]
        if not any(values):
            raise unknown("field", name, dict(labels_of(rows[0])))
        if wanted not in values:
            raise unknown(f"value of {name}", wanted, dict.fromkeys(value[:60] for value in values))
        rows = [row for row, value in zip(rows, values, strict=True) if value == wanted]
    return replace(sheet, rows=rows, stated=[]) if where else sheet


def refuse_several_systems(name: str, alignment: Alignment, fields: Fields) -> None:
    repeats = [(slot, row) for slot, row in alignment.repeats if not fields.is_stub(row)]
    if fields.prediction is None or len(repeats) < len(alignment.exact) / 4:
        return
    rivals: dict[Slot, list[Row]] = defaultdict(list)
    for slot, row in repeats:
        if slot in rivals or len(rivals) < _SAMPLED_QUESTIONS:
            rivals[slot].append(row)
    groups = [[alignment.exact[slot], *rows] for slot, rows in rivals.items()]
    if all(row.cells.get(fields.prediction) == rows[0].cells.get(fields.prediction) for rows in groups for row in rows):
        return
    if split := _splitting_label(groups, {fields.prediction, fields.f1 or "", *fields.verdicts, *fields.votes}):
        label, values = split
        raise UsageError(
            f"{name} holds {len(values)} sets of answers, told apart by '{label}': {', '.join(values[:8])}. "
            f"Say which to score, as in --where {shlex.quote(f'{label}={values[0]}')}."
        )


def _splitting_label(groups: Sequence[list[Row]], ignored: set[str]) -> tuple[str, list[str]] | None:
    """A label with few values, which differs among the rows of one question."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    splits: Counter[str] = Counter()
    for rows in groups:
        seen = {(name, str(value)): None for row in rows for name, value in labels_of(row) if name not in ignored}
        for name, value in seen:
            values[name][value] = None
        splits.update(name for name, number in Counter(name for name, _ in seen).items() if number > 1)
    most = min(_MOST_SYSTEMS, max(map(len, groups)))
    fitting = [name for name in splits if splits[name] > 0.9 * len(groups) and len(values[name]) <= most]
    # A system's name says more than its position.
    best = min(fitting, key=lambda name: all(map(str.isdecimal, values[name])), default=None)
    return (best, list(values[best])) if best else None
