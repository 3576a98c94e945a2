"""Many results side by side. Only those that measure the same thing are ranked together."""

from collections.abc import Iterable, Mapping
from itertools import combinations

from pydantic import Field

from benchseal.benchmarks.benchmark import ANSWERABLE
from benchseal.errors import UsageError
from benchseal.model import Stored, Value
from benchseal.scoring.comparable import groups_of, unshared_faults, why_apart
from benchseal.scoring.measures import Measured, Named, measure, score_id
from benchseal.scoring.report import Report, refuse_debug_runs, unmeasured
from benchseal.scoring.scores import ScoreField
from benchseal.scoring.tables import Figure, ScoreTable
from benchseal.scoring.titles import titles_of
from benchseal.scoring.uncertainty import Interval, difference_interval, holm, sign_flip_p_value

# Ten conversations give no p-value under 2/1024, so beyond 25 comparisons none could pass the correction.
_MOST_FOR_ALL_PAIRS = 7


class Entry(Value):
    """Its figures are on the ranking's measure."""

    name: str
    title: str  # what pages call it
    system: str  # what sets it apart from the others
    rank: int | None  # None without a score, or where a finding takes it out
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
    """Results with the same metric, data, questions and judge: the best first, then those with no rank."""

    metric: str
    questions: int
    on: str  # the id of a score, recall, answerable or a category
    measure: str  # the same in words
    score: ScoreField
    judge: str | None  # whose scores these are
    controls: dict[str, float | None]
    apart: str | None  # why it cannot be compared with the first ranking
    entries: tuple[Entry, ...]
    contrasts: tuple[Contrast, ...]

    @property
    def conversations(self) -> int:
        """That have a question which the measure counts."""
        return len({question.rpartition("/")[0] for question in self.entries[0].scores})


class Rollup(Stored):
    complete: bool  # every task of every result is measured, and no judge error remains
    rankings: tuple[Ranking, ...]


def roll_up(reports: Mapping[str, Report], on: str | None = None) -> Rollup:
    """`reports` are by name. Where there are many alike, the first of them is the baseline of the others."""
    refuse_debug_runs(reports.items())
    groups, titles = groups_of(reports, on), titles_of(reports)
    rankings = tuple(_rank(group, titles, on, why_apart(groups[0].values(), group.values(), on)) for group in groups)
    complete = all(report.holds for report in reports.values())
    if on and complete and not any(entry.scores for ranking in rankings for entry in ranking.entries):
        need = "source ids from the harness" if on == "recall" else "a judge: see `benchseal judge --help`"
        raise UsageError(f"None of these results has a score on {on}. That needs {need}.")
    return Rollup(complete=complete, rankings=rankings)


def rank_of(score: float | None, among: Iterable[float | None]) -> int:
    """From 1. Equal scores share a rank, and no score comes after every score."""
    return 1 + sum(other is not None and (score is None or other > score) for other in among)


def _rank(
    reports: Mapping[str, Report], titles: Mapping[str, tuple[str, str]], on: str | None, apart: str | None
) -> Ranking:
    first = next(iter(reports.values()))
    on = on or first.lead.id
    kind = score_id(on, list(reports.values()))
    sides = [Named(name, report) for name, report in reports.items() if _has_score(report, kind)]
    measured = measure(on, sides) if sides else Measured(on, first.lead, ())
    tables = {side.name: table for side, table in zip(sides, measured.tables, strict=True)}
    contenders = [table.group().mean for name, table in tables.items() if not reports[name].unranking]
    entries = [
        _entry(name, *titles[name], report, tables.get(name, ScoreTable(())), contenders)
        for name, report in reports.items()
    ]
    return Ranking(
        metric=first.metric,
        questions=first.questions,
        on=on,
        measure=measured.title,
        score=measured.score,
        judge=measured.score.judge.name if sides and measured.score.judge else None,
        controls=dict(measured.score.controls) if sides else {},
        apart=apart,
        entries=tuple(sorted(entries, key=_place)),
        contrasts=_contrasts(tables, reports),
    )


def _place(entry: Entry) -> tuple[bool, bool, float]:
    return entry.overall.mean is None, entry.rank is None, -(entry.overall.mean or 0)


def _has_score(report: Report, kind: str) -> bool:
    if unmeasured(report) or (kind == "recall" and not report.retrieval):
        return False
    if kind == "verdicts":
        return bool(report.own_verdicts)
    return kind != "judge" or bool(report.judges and not report.judges[0].errors)


def _entry(
    name: str, title: str, system: str, report: Report, table: ScoreTable, contenders: Iterable[float | None]
) -> Entry:
    parts = {group: table.only(group) for group in (*report.categories, ANSWERABLE)}
    if report.benchmark.is_judged or len(parts[ANSWERABLE]) == len(table):
        del parts[ANSWERABLE]
    overall = table.figure()
    return Entry(
        name=name,
        title=title,
        system=system,
        rank=None if overall.mean is None or report.unranking else rank_of(overall.mean, contenders),
        overall=overall,
        categories={group: part.figure() for group, part in parts.items() if part},
        scores=table.by_question(),
        report=_in_brief(report),
    )


def _contrasts(tables: Mapping[str, ScoreTable], reports: Mapping[str, Report]) -> tuple[Contrast, ...]:
    names = list(tables)
    pairs = combinations(names, 2) if len(names) <= _MOST_FOR_ALL_PAIRS else ((names[0], b) for b in names[1:])
    gains = {(a, b): tables[b].minus(tables[a]) for a, b in pairs if not unshared_faults(reports[a], reports[b])}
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
