"""Every figure that a file's own verdicts and scores can fairly be said to give."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from benchseal.imported.categories import Categories
from benchseal.imported.matching.fields import Fields
from benchseal.imported.names import as_share
from benchseal.imported.questions import Slot
from benchseal.imported.reading.rows import Row

Kind = Literal["accuracy", "f1", "correct", "total"]
HALF_OR_MORE, WITHOUT_OVERRIDING, VOTES = "half or more", "without overriding", "votes"  # other ways to add them up
Place = tuple[str | None, str | None, bool]  # a category, a conversation, and whether it is answerable


@dataclass
class Sums:
    rows: int = 0
    points: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # by measure
    marked: Counter[str] = field(default_factory=Counter)  # rows that have the measure


@dataclass(frozen=True)
class Tally:
    sums: dict[Place, Sums]

    @classmethod
    def of(cls, rows: Iterable[tuple[Slot | None, Row]], fields: Fields, categories: Categories) -> "Tally":
        sums: dict[Place, Sums] = defaultdict(Sums)
        for slot, row in rows:
            category = categories.by_number(row.cells.get(fields.category or ""))
            answerable = category != categories.unanswerable if category else not slot or slot.gold.answerable
            group = sums[
                (category or slot.gold.category, slot.key.task_id, answerable) if slot else (category, None, answerable)
            ]
            group.rows += 1
            for measure, value in measures(row, fields).items():
                group.points[measure] += value
                group.marked[measure] += 1
        return cls(dict(sums))

    @property
    def rows(self) -> int:
        return sum(group.rows for group in self.sums.values())

    def only(self, category: str | None) -> "Tally":
        return Tally({place: group for place, group in self.sums.items() if place[0] == category})

    @property
    def answerable(self) -> "Tally":
        return Tally({place: group for place, group in self.sums.items() if place[2]})

    def by_category(self) -> list["Tally"]:
        return self._split(lambda place: place[0])

    def by_conversation(self) -> list["Tally"]:
        return self._split(lambda place: place[1])

    def points(self, measure: str) -> float:
        return sum(group.points.get(measure, 0) for group in self.sums.values())

    def mean(self, measure: str) -> float | None:
        marked = sum(group.marked[measure] for group in self.sums.values())
        return self.points(measure) / marked if marked else None

    def mean_of_categories(self, measure: str) -> float | None:
        means = [mean for part in self.by_category() if (mean := part.mean(measure)) is not None]
        return fmean(means) if means else None

    def readings(self, kind: Kind) -> Iterator[float]:
        """The plainest first; then without the unanswerable rows, by majority or pass, and as a mean of means."""
        found = dict.fromkeys(measure for group in self.sums.values() for measure in group.marked)
        for tally in (self, self.answerable):
            if kind == "total" and tally.rows:
                yield tally.rows
            for measure in () if kind == "total" else found:
                if (measure == "f1") == (kind == "f1") and (mean := tally.mean(measure)) is not None:
                    yield from [tally.points(measure)] if kind == "correct" else tally._means(measure, mean)

    def _means(self, measure: str, mean: float) -> list[float]:
        splits = (self.by_category(), self.by_conversation())
        macros = (fmean(own for part in parts if (own := part.mean(measure)) is not None) for parts in splits)
        return [mean, self.points(measure) / self.rows, *macros]

    def _split(self, part_of: Callable[[Place], Hashable]) -> list["Tally"]:
        parts: dict[Hashable, dict[Place, Sums]] = defaultdict(dict)
        for place, group in self.sums.items():
            parts[part_of(place)][place] = group
        return [Tally(part) for part in parts.values()]


def measures(row: Row, fields: Fields) -> dict[str, float]:
    """The row's stored accuracy (the mean of its passes), their majority, each pass, and its stored F1."""
    passes = {name: share for name in fields.verdicts if (share := as_share(row.cells.get(name))) is not None}
    found = {}
    if passes:
        mean = sum(passes.values()) / len(passes)
        found = {"accuracy": mean, "majority": float(mean > 0.5)} | {f"pass {name}": passes[name] for name in passes}
        found |= {HALF_OR_MORE: float(mean >= 0.5), WITHOUT_OVERRIDING: mean}
    if passes and (overriding := as_share(row.cells.get(fields.overriding_score or ""))) is not None:
        found["accuracy"] = overriding
    if (votes := as_share([row.cells.get(name) for name in fields.votes])) is not None:
        found[VOTES] = votes
    if fields.f1 and (f1 := as_share(row.cells.get(fields.f1))) is not None:
        found["f1"] = f1
    return found
