"""A rollup by system: a row for each, with its score on each benchmark and its guarantees. Nothing is averaged."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from benchseal.errors import UsageError
from benchseal.reporting.blocks import Block, Paragraph, Table
from benchseal.reporting.figures import full_title, score_with_span
from benchseal.reporting.findings import findings_by_result, findings_cell
from benchseal.scoring.findings import Finding
from benchseal.scoring.rollup import Entry, Ranking, Rollup


class Experiment(NamedTuple):
    """What a matrix says belongs together."""

    name: str
    results: Sequence[str]  # by their names in the rollup
    guarantees: Mapping[str, str] = {}  # the status of each: kept, broken or not_tested
    findings: Sequence[Finding] = ()  # of the test of those guarantees


class System(NamedTuple):
    name: str
    entries: Sequence[Entry | None]  # for each ranking of the rollup
    experiment: Experiment | None = None

    @property
    def findings(self) -> str:
        """Their codes. One that only some of its results have is followed by their benchmarks."""
        reports, words = [entry.report for entry in self.entries if entry], []
        for code in dict.fromkeys(finding.code for report in reports for finding in report.findings):
            where = [report.dataset.title for report in reports if report.has(code)]
            words.append(code if len(where) == len(reports) else f"{code} ({', '.join(where)})")
        return ", ".join(words) or "none"


def systems_of(rollup: Rollup, experiments: Sequence[Experiment] = ()) -> list[System]:
    """The experiments in their order, and then the other results, joined where the same system made them."""
    named = [{entry.name: entry for entry in ranking.entries} for ranking in rollup.rankings]
    systems = [
        System(each.name, [next((own.pop(name) for name in each.results if name in own), None) for own in named], each)
        for each in experiments
    ]
    rows: dict[Hashable, list[Entry | None]] = {}
    for column, own in enumerate(named):
        makers = Counter(map(_maker, own.values()))
        for entry in own.values():
            # Of two runs of one system on one benchmark, neither is chosen to stand for it.
            key = _maker(entry) if makers[_maker(entry)] == 1 else entry.name
            rows.setdefault(key, [None] * len(named))[column] = entry
    present = [[entry for entry in row if entry] for row in rows.values()]
    labels = Counter(entries[0].system for entries in present)
    for row, (first, *_) in zip(rows.values(), present, strict=True):
        is_unique = labels[first.system] == 1
        name = first.title if len(named) == 1 else first.system if is_unique else f"{first.system} ({first.name})"
        systems.append(System(name, row))
    return systems


def _maker(entry: Entry) -> Hashable:
    run = entry.report.run
    return entry.system, run and run.harness_sha256, run and run.memory


def benchmark_of(ranking: Ranking) -> str:
    return ranking.entries[0].report.dataset.title


def has_a_ranking_per_benchmark(rollup: Rollup) -> bool:
    return len(set(map(benchmark_of, rollup.rankings))) == len(rollup.rankings)


def check_columns(rollup: Rollup, what: str) -> None:
    """Refuse a rollup that does not give one column of scores for each benchmark. `what` is table or figure."""
    seen: dict[str, Ranking] = {}
    for ranking in rollup.rankings:
        first, report = seen.setdefault(benchmark_of(ranking), ranking), ranking.entries[0].report
        if first is not ranking:
            why = ranking.apart if first is rollup.rankings[0] else "`benchseal report` on the two says why"
            raise UsageError(
                f"{first.entries[0].name} and {ranking.entries[0].name} cannot share a {what}: {why}. "
                f"Make a {what} for each."
            )
        reason = None if any(entry.scores for entry in ranking.entries) else ranking.score.waits_for_judge()
        if reason and rollup.complete:
            instead = f"Or give --on {report.by_rule.id}."
            raise UsageError(f"There is no score yet on {benchmark_of(ranking)}. {reason} {instead}")


def guarantee_cells(systems: Sequence[System]) -> list[dict[str, str]]:
    """For each system, by column. There are none if no system has guarantees."""

    def cells(experiment: Experiment) -> dict[str, str]:
        statuses, doubts = experiment.guarantees, experiment.findings
        kept, broken, untested = (
            [name for name in statuses if statuses[name] == status] for status in ("kept", "broken", "not_tested")
        )
        words = {
            "guarantees kept": f"{len(kept)} of {len(statuses)}" + (f" ({findings_cell(doubts)})" if doubts else ""),
            "broken": ", ".join(broken) or "none",
            "not tested": ", ".join(untested) or "none",
        }
        return words if statuses else dict.fromkeys(words, "")

    experiments = [system.experiment or Experiment(system.name, ()) for system in systems]
    return [cells(each) if any(other.guarantees for other in experiments) else {} for each in experiments]


def guarantee_findings(experiments: Sequence[Experiment]) -> list[Paragraph]:
    return findings_by_result({f"{experiment.name}/guarantees": experiment.findings for experiment in experiments})


def guarantee_table(experiments: Sequence[Experiment]) -> list[Block]:
    """For a rollup that cannot have a row for each system, as its runs on one benchmark are not comparable."""
    if not (tested := [System(each.name, (), each) for each in experiments if each.guarantees]):
        return []
    cells = guarantee_cells(tested)
    rows = [(system.name, *own.values()) for system, own in zip(tested, cells, strict=True)]
    return [Table(("experiment", *cells[0]), rows), *guarantee_findings(experiments)]


def system_blocks(rollup: Rollup, experiments: Sequence[Experiment]) -> list[Block]:
    """The table that a rollup opens with, if it has several benchmarks or any guarantees."""
    benchmarks = [benchmark_of(ranking) for ranking in rollup.rankings]
    if len(benchmarks) == 1 and not any(experiment.guarantees for experiment in experiments):
        return []
    systems = systems_of(rollup, experiments)
    guarantees = guarantee_cells(systems)
    columns = [
        f"{name}, {full_title(ranking.score)}" for name, ranking in zip(benchmarks, rollup.rankings, strict=True)
    ]
    rows = [
        (system.name, *map(_score_cell, system.entries), system.findings, *cells.values())
        for system, cells in zip(systems, guarantees, strict=True)
    ]
    apart = " Each benchmark has a measure of its own, so there is no mean across them." * (len(benchmarks) > 1)
    table = Table(("system", *columns, "findings", *guarantees[0]), rows)
    return [table, *guarantee_findings(experiments), Paragraph(f"Intervals are 95%.{apart}")]


def _score_cell(entry: Entry | None) -> str:
    return score_with_span(entry.overall.mean, entry.overall.interval) if entry else "-"
