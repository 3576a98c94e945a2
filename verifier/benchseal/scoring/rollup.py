"""Many results side by side. Only those that measure the same thing are ranked together."""

from collections.abc import Iterable, Mapping
from itertools import combinations, product

from pydantic import Field

from benchseal.benchmarks.benchmark import ANSWERABLE
from benchseal.errors import UsageError
from benchseal.model import Stored, Value
from benchseal.scoring.comparison import unlike
from benchseal.scoring.measures import Measured, Named, controls_on, measure, needs_judge
from benchseal.scoring.report import Report, refuse_debug_runs, unmeasured
from benchseal.scoring.tables import Figure as Figure
from benchseal.scoring.tables import ScoreTable
from benchseal.scoring.titles import titles_of
from benchseal.scoring.uncertainty import Interval, difference_interval, holm, sign_flip_p_value

# Ten conversations give no p-value under 2/1024, so beyond 25 comparisons none could pass the correction.
_MOST_FOR_ALL_PAIRS = 7


class Entry(Value):
    """Its figures are on the ranking's measure."""

    name: str
    title: str  # what pages call it
    system: str  # what sets it apart from the others
    overall: Figure
    categories: dict[str, Figure]
    scores: dict[str, float] = Field(exclude=True)  # by question id
    report: Report  # without its figures for single questions


class Contrast(Value):
    """B minus A on the ranking's measure. The interval is for this pair alone."""

    a: str
    b: str
    difference: float
    interval: Interval | None
    p_value: float | None
    corrected_p_value: float | None


class Ranking(Value):
    """Results with the same metric, data, questions and judge: the best first, and those with no score last."""

    metric: str
    questions: int
    on: str  # f1, judge, recall, answerable or a category
    measure: str  # the same in words
    judge: str | None  # whose scores these are
    controls: dict[str, float | None]
    apart: str | None  # why it cannot be compared with the first ranking
    entries: tuple[Entry, ...]
    contrasts: tuple[Contrast, ...]

    @property
    def conversations(self) -> int:
        """That have a question which the measure counts."""
        return len({question.rpartition("/")[0] for question in self.entries[0].scores})

    @property
    def is_on_headline(self) -> bool:
        return self.on == self.entries[0].report.headline.measure


class Rollup(Stored):
    complete: bool  # every task of every result is measured, and no judge error remains
    rankings: tuple[Ranking, ...]


def roll_up(reports: Mapping[str, Report], on: str | None = None) -> Rollup:
    """`reports` are by name. Where there are many alike, the first of them is the baseline of the others."""
    refuse_debug_runs(reports.items())
    families: list[dict[str, Report]] = []
    for name, report in reports.items():
        if family := next((family for family in families if not _apart(family.values(), [report], on)), None):
            family[name] = report
        else:
            families.append({name: report})
    titles = titles_of(reports)
    rankings = tuple(
        _rank(family, titles, on, _apart(families[0].values(), family.values(), on)) for family in families
    )
    complete = all(report.holds for report in reports.values())
    if on and complete and not any(entry.scores for ranking in rankings for entry in ranking.entries):
        need = "source ids from the harness" if on == "recall" else "a judge: see `benchseal judge --help`"
        raise UsageError(f"None of these results has a score on {on}. That needs {need}.")
    return Rollup(complete=complete, rankings=rankings)


def _apart(family: Iterable[Report], others: Iterable[Report], on: str | None) -> str | None:
    reasons = (_obstacle(a, b, on or a.headline.measure) for a, b in product(family, others))
    return next(filter(None, reasons), None)


def _obstacle(a: Report, b: Report, on: str) -> str | None:
    if a.dataset.title != b.dataset.title and a.dataset.sha256 != b.dataset.sha256:
        return f"they are on different datasets ({a.dataset.title} and {b.dataset.title})"
    if a.presentation != b.presentation:
        return f"their questions were put in different ways (--presentation {a.presentation} and {b.presentation})"
    if reason := unlike(a, b):
        return reason
    if needs_judge(on, (a, b)) and a.judges and b.judges and a.judges[0].identity != b.judges[0].identity:
        first, second = (f"{report.judges[0].name} on {report.judges[0].backend}" for report in (a, b))
        return f"their judges or the judges' prompts differ ({first} and {second})"
    if on == "recall" and a.retrieval and b.retrieval and a.retrieval.unit != b.retrieval.unit:
        return f"one retrieves {a.retrieval.unit}s and the other {b.retrieval.unit}s"
    return None


def rank_of(score: float | None, among: Iterable[float | None]) -> int:
    """From 1. Equal scores share a rank, and no score comes after every score."""
    return 1 + sum(other is not None and (score is None or other > score) for other in among)


def _rank(
    reports: Mapping[str, Report], titles: Mapping[str, tuple[str, str]], on: str | None, apart: str | None
) -> Ranking:
    first = next(iter(reports.values()))
    on = on or first.headline.measure
    is_judged = needs_judge(on, list(reports.values()))
    sides = [Named(name, report) for name, report in reports.items() if _has_score(report, on, is_judged)]
    measured = measure(on, sides) if sides else Measured(on, ())
    tables = {side.name: table for side, table in zip(sides, measured.tables, strict=True)}
    entries = [
        _entry(name, *titles[name], report, tables.get(name, ScoreTable(()))) for name, report in reports.items()
    ]
    means = [entry.overall.mean for entry in entries]
    return Ranking(
        metric=first.metric,
        questions=first.questions,
        on=on,
        measure=measured.title,
        judge=measured.judge.name if measured.judge else None,
        controls=controls_on(on, first, measured.judge),
        apart=apart,
        entries=tuple(sorted(entries, key=lambda entry: rank_of(entry.overall.mean, means))),
        contrasts=_contrasts(tables),
    )


def _has_score(report: Report, on: str, is_judged: bool) -> bool:
    if unmeasured(report) or (on == "recall" and not report.retrieval):
        return False
    return not is_judged or bool(report.judges and not report.judges[0].errors)


def _entry(name: str, title: str, system: str, report: Report, table: ScoreTable) -> Entry:
    parts = {group: table.only(group) for group in (*report.categories, ANSWERABLE)}
    if report.headline.is_judged or len(parts[ANSWERABLE]) == len(table):
        del parts[ANSWERABLE]
    return Entry(
        name=name,
        title=title,
        system=system,
        overall=table.figure(),
        categories={group: part.figure() for group, part in parts.items() if part},
        scores=table.by_question(),
        report=_in_brief(report),
    )


def _contrasts(tables: Mapping[str, ScoreTable]) -> tuple[Contrast, ...]:
    names = list(tables)
    pairs = combinations(names, 2) if len(names) <= _MOST_FOR_ALL_PAIRS else ((names[0], b) for b in names[1:])
    gains = {(a, b): tables[b].minus(tables[a]) for a, b in pairs}
    groups = [gain.by_conversation() for gain in gains.values()]
    p_values = [sign_flip_p_value(own) if len(own) > 1 else None for own in groups]
    corrected = holm([p_value or 1.0 for p_value in p_values])
    return tuple(
        Contrast(
            a=a,
            b=b,
            difference=gain.group().mean or 0.0,
            interval=difference_interval(groups[at]),
            p_value=p_values[at],
            corrected_p_value=p_values[at] and corrected[at],
        )
        for at, ((a, b), gain) in enumerate(gains.items())
    )


def _in_brief(report: Report) -> Report:
    blank = {"scores": {}, "categories": "", "evidence_ranks": {}}
    return report.model_copy(
        update={
            "tasks": {name: task.model_copy(update=blank) for name, task in report.tasks.items()},
            "judges": tuple(judge.model_copy(update={"scores": {}}) for judge in report.judges),
            "agreement": tuple(pair.model_copy(update={"disagreements": ()}) for pair in report.agreement),
        }
    )
