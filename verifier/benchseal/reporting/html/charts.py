"""Charts as values. Places are percentages, so that a chart fits any width and its text keeps its size."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10
from typing import Literal

from benchseal.scoring.uncertainty import Interval

Ink = Literal["main", "second", "third", "fourth", "fifth", "sixth", "faint"]
INKS: tuple[Ink, ...] = ("main", "second", "third", "fourth", "fifth", "sixth")


@dataclass(frozen=True)
class Axis:
    ticks: Sequence[float]
    words: Callable[[float], str] = "{:g}".format
    title: str = ""

    @classmethod
    def around(cls, values: Iterable[float], words: Callable[[float], str] = "{:g}".format, title: str = "") -> "Axis":
        """Round ticks that take in all the values."""
        listed = list(values)
        low, high = min(listed), max(listed)
        rough = (high - low if high - low > 1e-9 else 0.1) / 4
        power = 10.0 ** floor(log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        first = floor(low / step + 1e-9)
        last = max(ceil(high / step - 1e-9), first + 1)
        return cls([round(number * step, 12) for number in range(first, last + 1)], words, title)

    def share(self, value: float) -> float:
        return min(1, max(0, (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])))

    def across(self, value: float) -> str:
        return f"{self.share(value):.2%}"

    def inset(self, value: float) -> str:
        """Across, with room at both ends for a point's label."""
        return f"{0.05 + 0.9 * self.share(value):.2%}"

    def up(self, value: float) -> str:
        return f"{1 - self.share(value):.2%}"


SCORES = Axis((0, 0.25, 0.5, 0.75, 1))
SHARES = Axis(SCORES.ticks, "{:.0%}".format)


@dataclass(frozen=True)
class Bar:
    """A bar from zero. With no value there is none, and `figure` says why."""

    label: str
    value: float | None
    figure: str
    interval: Interval | None = None
    remark: str = ""  # under the label
    aside: str = ""  # under the figure
    ink: Ink = "main"
    strong: bool = False


@dataclass(frozen=True)
class Bars:
    bars: Sequence[Bar]
    axis: Axis = SCORES
    caption: str = ""


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    words: str  # for those who point at it, or cannot see it
    label: str = ""
    interval: Interval | None = None


@dataclass(frozen=True)
class Curve:
    """Points joined by a line."""

    name: str
    points: Sequence[Point]
    ink: Ink = "main"
    dashed: bool = False


@dataclass(frozen=True)
class Plot:
    series: Sequence[Curve]
    x: Axis
    y: Axis
    caption: str = ""


Chart = Bars | Plot
