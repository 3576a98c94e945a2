"""Check the summary that a file stores against the file's own rows.

A figure is checked only if every word of its path is understood, so `top_10.accuracy` or `baseline.f1`, which
may be about other rows, raise no alarm.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from benchseal.imported.audit.cases import quote
from benchseal.imported.audit.tally import Kind, Tally
from benchseal.imported.categories import Categories
from benchseal.imported.matching.fields import Fields
from benchseal.imported.names import as_number, tokens, vocabulary
from benchseal.imported.reading.rows import Stated
from benchseal.scoring.findings import Finding, finding

_ACCURACY = vocabulary("accuracy accuracies acc j llm judge judged")
_COUNT = vocabulary("total count n num number questions")
_BY_CATEGORY = vocabulary("category categories cat")
_NEUTRAL = vocabulary(
    """overall summary metrics metric results result metadata meta stats statistics scores score mean avg average
    aggregate aggregated reported final by per of all percent percentage pct type evaluated majority
    vote micro macro correct f1 token qa"""
)
_LOOSEST_ROUNDING = 0.005
_FLOAT_NOISE = 5e-5


@dataclass(frozen=True)
class Figure:
    path: str
    kind: Kind
    value: float
    number: str | None
    name: str | None

    @property
    def is_overall(self) -> bool:
        return not (self.number or self.name)

    @property
    def is_share(self) -> bool:
        return self.kind in ("accuracy", "f1")

    def is_among(self, readings: Iterable[float]) -> bool:
        if not self.is_share:
            return any(abs(self.value - reading) < 1 for reading in readings)
        written = Decimal(repr(self.value))
        return any(rounds_to(reading, written / 100 if written > 1 else written) for reading in readings)


def rounds_to(share: float, written: Decimal) -> bool:
    half_a_digit = 0.5 * 10.0 ** int(written.as_tuple().exponent)
    return abs(share - float(written)) <= max(min(half_a_digit, _LOOSEST_ROUNDING), _FLOAT_NOISE) + 1e-12


def figures_in(stated: Sequence[Stated], fields: Fields, categories: Categories) -> list[Figure]:
    own_names = [fields.prediction or "", fields.f1 or "", *(fields.verdicts if len(fields.verdicts) == 1 else ())]
    understood = _NEUTRAL | _ACCURACY | _COUNT | _BY_CATEGORY | {word for name in own_names for word in tokens(name)}
    figures = []
    for entry, path in _with_titles(stated):
        if (value := as_number(entry.value)) is None:
            continue
        number, name, rest = _category_in(path, categories)
        if set(rest) <= understood and (kind := _kind(rest, value)):
            figures.append(Figure(".".join(entry.path).replace(".[", "["), kind, value, number, name))
    return figures


def _with_titles(stated: Sequence[Stated]) -> Iterator[tuple[Stated, tuple[str, ...]]]:
    """In a list of categories each item names its own, and that takes the place of its position in the path."""
    titles = {entry.path[:-1]: entry.value for entry in stated if tokens(entry.path[-1]) == ("category",)}
    for entry in stated:
        title = titles.get(entry.path[:-1])
        yield entry, (*entry.path[:-2], f"category {title}", entry.path[-1]) if title else entry.path


def _category_in(path: tuple[str, ...], categories: Categories) -> tuple[str | None, str | None, list[str]]:
    """The category that a path names by number and by name, and its other words."""
    found = [word for part in path for word in tokens(part)]
    number = next(filter(None, map(categories.by_number, path)), None) if _BY_CATEGORY & set(found) else None
    name = next(filter(None, map(categories.by_name, path)), None)
    spent = {categories.number(number)} | ({*categories.words, "reasoning"} if name else set())
    return number, name, [word for word in found if word not in spent]


def _kind(path: list[str], value: float) -> Kind | None:
    found, last = set(path), path[-1] if path else ""
    if (
        "correct" in found
        and value >= 2
        and value.is_integer()
        and not found & {"percent", "percentage", "pct", "accuracy"}
    ):
        return "correct"
    if last in _COUNT:
        return None if found & {"correct", "token", "avg", "mean", "score", "scores"} else "total"
    if "f1" in found or found & _ACCURACY:
        return None if not 0 <= value <= 100 or "total" in found else "f1" if "f1" in found else "accuracy"
    return None


def check_summary(figures: Sequence[Figure], tallies: Sequence[Tally], prefix: str) -> Iterator[Finding]:
    """Hold the figures against the rows that they may be about, the likeliest first. `prefix` starts each message."""
    wrong = []
    for figure in figures:
        readings = [reading for tally in tallies for reading in _readings(figure, tally)]
        if readings and not figure.is_among(readings):
            wrong.append((figure, readings[0]))
    # A count that is off beside a sound mean says only that the two are over different questions.
    has_sound_mean = any(f.is_share and f.is_overall for f in figures) and not any(f.is_share for f, _ in wrong)
    mixed = [
        (figure, reading)
        for figure, reading in wrong
        if (figure.kind == "total" and has_sound_mean) or figure.is_among(_crossed_fractions(figure, tallies[0]))
    ]
    if mixed:
        message = f"{prefix}The stored summary counts one set of questions and divides by another."
        yield finding("mixed-denominators", message, len(mixed), (_beside_rows(*case, tallies[0]) for case in mixed))
    if rest := [case for case in wrong if case not in mixed]:
        message = f"{prefix}The stored summary has figures that the rows do not give."
        yield finding("summary-mismatch", message, len(rest), (_beside_rows(*case, tallies[0]) for case in rest))


def _readings(figure: Figure, tally: Tally) -> Iterator[float]:
    # Under a name, any category will do here: names on the wrong numbers are a finding of their own.
    parts = [tally.only(figure.number)] if figure.number else [tally.only(figure.name), *tally.by_category()]
    for part in [tally] if figure.is_overall else parts:
        yield from part.readings(figure.kind)
    if figure.value == 0 and not figure.is_overall and not tally.only(figure.number or figure.name).rows:
        yield 0


def _crossed_fractions(figure: Figure, tally: Tally) -> Iterator[float]:
    """The points of all rows over the number of answerable ones, and the reverse."""
    if figure.is_share and figure.is_overall and tally.answerable.rows:
        yield tally.points(figure.kind) / tally.answerable.rows
        yield tally.answerable.points(figure.kind) / tally.rows


def _beside_rows(figure: Figure, reading: float, tally: Tally) -> str:
    scale = 100 if figure.is_share and figure.value > 1 else 1
    remark = ""
    if figure.is_among(_crossed_fractions(figure, tally)):
        remark = f" (it takes unanswerable rows on one side of the fraction only: {tally.answerable.rows:,} are not)"
    return f"{figure.path} is {figure.value:,.6g}; the rows give {reading * scale:,.6g}{remark}"


def misnamed_in_summary(
    stated: Sequence[Stated], figures: Sequence[Figure], tally: Tally, categories: Categories
) -> Iterator[str]:
    for entry, path in _with_titles(stated):
        is_name = not {"name", "label", "type"}.isdisjoint(tokens(path[-1]))
        number, name, _ = _category_in(path if is_name else entry.path, categories)
        name = categories.by_name(entry.value) or name
        if number and name and name != number:
            title = quote(entry.value) if categories.by_name(entry.value) else name
            yield f"the summary calls category {categories.describe(number)} {title}"
    for figure in figures:
        if figure.name and not figure.number:
            fits = [name for name in categories.names if figure.is_among(tally.only(name).readings(figure.kind))]
            if len(fits) == 1 and fits[0] != figure.name and figure.kind != "correct":
                yield f"{figure.path} is the figure of category {categories.describe(fits[0])}"
