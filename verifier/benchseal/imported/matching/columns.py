"""A sample of each field's cells, by which to tell what the field holds."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from benchseal.imported.questions import Slot
from benchseal.imported.reading.rows import Row

MOST, NEARLY_ALL = 0.5, 0.9
READ_CHARACTERS = 2000

_SAMPLED_ROWS = 400


@dataclass(frozen=True)
class Column:
    """The sampled cells of one field that are not empty, each with the question of its row."""

    name: str
    cells: list[tuple[Any, Slot]]
    is_rare: bool = False  # most rows have no such field

    def share(self, test: Callable[[Any, Slot], object]) -> float:
        by_task = sorted(self.cells, key=lambda cell: cell[1].key.task_id)  # a test may read the conversation
        return sum(bool(test(value, slot)) for value, slot in by_task) / max(len(self.cells), 1)

    def where(self, test: Callable[[Any, Slot], object]) -> "Column":
        return Column(self.name, [(value, slot) for value, slot in self.cells if test(value, slot)])

    @property
    def answerable(self) -> "Column":
        return self.where(lambda _, slot: slot.gold.answerable)


def sample_columns(rows: Sequence[Row]) -> list[Column]:
    """Sample at random and for each field apart, so that no pattern of blanks can hide one."""
    known = [row for row in rows if row.slots]
    uses = Counter(name for row in known for name in row.cells)
    columns = {name: Column(name, [], is_rare=number < MOST * len(known)) for name, number in uses.items()}
    Random(0).shuffle(known)
    for row in known:
        for name, value in row.cells.items():
            if len(cells := columns[name].cells) < _SAMPLED_ROWS and value not in (None, "", []):
                cells.append((value, row.slots[0]))
    return list(columns.values())
