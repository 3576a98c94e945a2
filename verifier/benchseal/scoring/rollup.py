"""Many results side by side. Only those that measure the same thing are ranked together."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

from benchseal.model import Stored, Value
from benchseal.scoring.comparison import compare, unlike
from benchseal.scoring.report import Report, refuse_debug_runs
from benchseal.scoring.uncertainty import Interval, holm

# Ten conversations give no p-value under 2/1024, so beyond 25 comparisons none could pass the correction.
_MOST_FOR_ALL_PAIRS = 7


class Entry(Value):
    name: str
    report: Report  # without its figures for single questions


class Contrast(Value):
    """B minus A on the headline. The interval is for this pair alone."""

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
    entries: tuple[Entry, ...]
    contrasts: tuple[Contrast, ...]


class Rollup(Stored):
    complete: bool  # every task of every result is measured, and no judge error remains
    rankings: tuple[Ranking, ...]


def roll_up(reports: Mapping[str, Report]) -> Rollup:
    """`reports` are by name. Where there are many alike, the first of them is the baseline of the others."""
    refuse_debug_runs(reports.items())
    families: list[dict[str, Report]] = []
    for name, report in reports.items():
        alike = (family for family in families if all(_rank_together(report, other) for other in family.values()))
        if family := next(alike, None):
            family[name] = report
        else:
            families.append({name: report})
    return Rollup(complete=all(report.holds for report in reports.values()), rankings=tuple(map(_rank, families)))


def _rank_together(a: Report, b: Report) -> bool:
    judges = {judge.identity for report in (a, b) if (judge := report.headline_judge)}
    return len(judges) < 2 and not unlike(a, b)


def rank_of(score: float | None, among: Iterable[float | None]) -> int:
    """From 1. Equal scores share a rank, and no score comes after every score."""
    return 1 + sum(other is not None and (score is None or other > score) for other in among)


def _rank(reports: Mapping[str, Report]) -> Ranking:
    scores = {name: report.headline.value for name, report in reports.items()}
    first = next(iter(reports.values()))
    ranked = sorted(reports, key=lambda name: rank_of(scores[name], scores.values()))
    return Ranking(
        metric=first.metric,
        questions=first.questions,
        entries=tuple(Entry(name=name, report=_in_brief(reports[name])) for name in ranked),
        contrasts=_contrasts(reports, [name for name, score in scores.items() if score is not None]),
    )


def _contrasts(reports: Mapping[str, Report], names: Sequence[str]) -> tuple[Contrast, ...]:
    pairs = combinations(names, 2) if len(names) <= _MOST_FOR_ALL_PAIRS else ((names[0], b) for b in names[1:])
    compared = [compare(reports[a], reports[b], (a, b)) for a, b in pairs]
    return tuple(
        Contrast(
            a=pair.a.name,
            b=pair.b.name,
            difference=pair.difference or 0.0,
            interval=pair.interval,
            p_value=pair.p_value,
            corrected_p_value=pair.p_value and corrected,
        )
        for pair, corrected in zip(compared, holm([pair.p_value or 1.0 for pair in compared]), strict=True)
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
