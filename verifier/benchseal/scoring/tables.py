"""One score for each question, to be cut by category and averaged. F1, judges and recall all use it."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Annotated, NamedTuple, TypeVar

from pydantic import Field

from benchseal.benchmarks.benchmark import ANSWERABLE, Benchmark
from benchseal.benchmarks.keys import sample_id_of
from benchseal.datasets.selection import Selection
from benchseal.model import Value
from benchseal.scoring import uncertainty

T = TypeVar("T")
K = TypeVar("K")

Index = Annotated[str, Field(pattern=r"^(0|[1-9][0-9]{0,8})$")]
ByIndex = dict[Index, Annotated[float, Field(ge=0, le=1)]]
Scores = dict[str, ByIndex]
"""By task id, and then by question index."""


class Group(Value):
    questions: int
    mean: float | None


class Figure(Group):
    interval: uncertainty.Interval | None = None


class ScoreRow(NamedTuple):
    task_id: str
    number: int  # the question's index
    category: str
    answerable: bool
    score: float | None


@dataclass(frozen=True)
class ScoreTable:
    """Where a score is missing there is no mean and no interval."""

    rows: tuple[ScoreRow, ...]

    @classmethod
    def of(cls, selection: Selection, scores: Mapping[str, Mapping[str, float]]) -> "ScoreTable":
        rows = (
            ScoreRow(key.task_id, gold.index, gold.category, gold.answerable, own.get(str(gold.index)))
            for key in selection.keys
            for own in [scores.get(key.task_id, {})]
            for gold in key.golds
        )
        return cls(tuple(rows))

    def __len__(self) -> int:
        return len(self.rows)

    def only(self, group: str) -> "ScoreTable":
        """`group` is a category, or ANSWERABLE."""
        return ScoreTable(
            tuple(row for row in self.rows if (row.answerable if group == ANSWERABLE else row.category == group))
        )

    def for_accuracy(self, benchmark: Benchmark) -> "ScoreTable":
        return ScoreTable(tuple(row for row in self.rows if benchmark.accuracy_counts(row.answerable)))

    def without(self, places: Container[tuple[str, int]]) -> "ScoreTable":
        return ScoreTable(tuple(row for row in self.rows if (row.task_id, row.number) not in places))

    def scored(self) -> "ScoreTable":
        return ScoreTable(tuple(row for row in self.rows if row.score is not None))

    def by_conversation(self) -> list[list[float]]:
        groups = defaultdict(list)
        for row in self.rows:
            if row.score is None:
                return []
            groups[row.task_id].append(row.score)
        return list(groups.values())

    def by_question(self) -> dict[str, float]:
        return {question_id(row.task_id, row.number): row.score for row in self.rows if row.score is not None}

    def minus(self, other: "ScoreTable") -> "ScoreTable":
        """Both have a score for the same questions."""
        theirs = {(row.task_id, row.number): row.score or 0 for row in other.rows}
        return ScoreTable(tuple(r._replace(score=(r.score or 0) - theirs[r.task_id, r.number]) for r in self.rows))

    def group(self) -> Group:
        scores = [score for group in self.by_conversation() for score in group]
        return Group(questions=len(self), mean=fmean(scores) if scores else None)

    def interval(self) -> uncertainty.Interval | None:
        return uncertainty.interval(self.by_conversation())

    def figure(self) -> Figure:
        return Figure(questions=len(self), mean=self.group().mean, interval=self.interval())


def grouped(items: Iterable[T], by: Callable[[T], K]) -> dict[K, list[T]]:
    """The items under each key, in their order. Any other key gives an empty list."""
    groups = defaultdict(list)
    for item in items:
        groups[by(item)].append(item)
    return groups


def question_id(task_id: str, index: int) -> str:
    return f"{sample_id_of(task_id)}/{index}"
