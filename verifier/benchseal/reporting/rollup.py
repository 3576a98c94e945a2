"""What `report RUN RUN...` prints."""

from collections.abc import Iterator, Sequence

from benchseal.base.words import capitalized, count, dollars, percent, score
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table
from benchseal.reporting.failures import failed_cell, failure_summary
from benchseal.reporting.figures import chance, signed, signed_span, span, too_few
from benchseal.reporting.findings import findings_by_result, findings_cell
from benchseal.reporting.judges import judge_columns, judge_figures
from benchseal.reporting.retrieval import share_warning
from benchseal.reporting.sections import covered
from benchseal.reporting.systems import (
    Experiment,
    benchmark_of,
    guarantee_table,
    has_a_ranking_per_benchmark,
    system_blocks,
)
from benchseal.scoring.report import Report, first_failure, unmeasured
from benchseal.scoring.rollup import Entry, Ranking, Rollup
from benchseal.scoring.scores import Score
from benchseal.scoring.uncertainty import LEVEL, ONE_CONVERSATION

_WIDEST_HEADER = 70  # characters


def rollup_blocks(rollup: Rollup, experiments: Sequence[Experiment] = ()) -> Iterator[Block]:
    yield Heading(count(sum(len(ranking.entries) for ranking in rollup.rankings), "run"))
    yield from overview_blocks(rollup, experiments)
    for ranking, name in zip(rollup.rankings, group_names(rollup), strict=True):
        group = f"{name}, " if len(rollup.rankings) > 1 else ""
        judged_by = f", judged by {ranking.judge}" if ranking.judge else ""
        yield Heading(f"{group}{ranking.metric}: {covered(ranking.entries[0].report)}{judged_by}")
        yield from ranking_blocks(ranking)


def group_names(rollup: Rollup) -> list[str]:
    """Their benchmarks, if those tell them apart."""
    if has_a_ranking_per_benchmark(rollup):
        return [capitalized(benchmark_of(ranking)) for ranking in rollup.rankings]
    return [f"Group {number}" for number, _ in enumerate(rollup.rankings, 1)]


def overview_blocks(rollup: Rollup, experiments: Sequence[Experiment]) -> Iterator[Block]:
    """The systems across the benchmarks or else, where there are several groups, who stands in which."""
    if has_a_ranking_per_benchmark(rollup):
        yield from system_blocks(rollup, experiments)
        return
    yield Paragraph(
        f"They stand in {len(rollup.rankings)} groups. A score in one says nothing against a score in another.",
        "warning",
    )
    rows = [
        (name, benchmark_of(ranking), ", ".join(entry.name for entry in ranking.entries))
        for name, ranking in zip(group_names(rollup), rollup.rankings, strict=True)
    ]
    yield Table(("group", "dataset", "runs"), rows)
    for number, ranking in enumerate(rollup.rankings[1:], 2):
        yield Paragraph(f"Groups 1 and {number} cannot be compared: {ranking.apart}.", "warning")
    yield from guarantee_table(experiments)


def ranking_blocks(ranking: Ranking) -> Iterator[Block]:
    measure, entries = shown(ranking)
    yield _overall(measure, entries)
    yield from findings_by_result({entry.title: entry.report.findings for entry in entries})
    if unranked := [entry.title for entry in entries if entry.report.unranking]:
        yield Paragraph(f"Not ranked, because of those findings: {', '.join(unranked)}.", "warning")
    if measure.controls:
        means = ", ".join(f"{name} {score(mean)}" for name, mean in measure.controls.items())
        yield Paragraph(f"Controls, by {measure.unit}: {means}.")
    yield from _unscored(ranking)
    yield from _warnings(ranking)
    yield from _categories(measure, entries)
    yield from _judges(ranking)
    yield from _contrasts(ranking)


def shown(ranking: Ranking) -> tuple[Score, Sequence[Entry]]:
    """The measure and the entries' figures on it. While all wait for their judge, the score by rule is shown."""
    if any(entry.scores for entry in ranking.entries) or not ranking.score.waits_for_judge():
        return ranking.score, ranking.entries
    by_rule = [entry.report.by_rule for entry in ranking.entries]
    return by_rule[0], [
        entry.model_copy(update={"overall": own.overall, "categories": own.categories})
        for entry, own in zip(ranking.entries, by_rule, strict=True)
    ]


def _overall(measure: Score, entries: Sequence[Entry]) -> Table:
    header = ("run", "system", "rank", measure.title.removeprefix("question-"), "95% interval", "findings", "failed")
    rows = [
        (
            entry.name,
            entry.system,
            str(entry.rank or "-"),
            score(entry.overall.mean),
            span(entry.overall.interval),
            findings_cell(entry.report.findings),
            failed_cell(entry.report.failed),
            _recall(entry.report),
            dollars(entry.report.usage.cost_usd) if entry.report.usage.requests else "-",
        )
        for entry in entries
    ]
    return Table((*header, "turn recall", "cost"), rows)


def _recall(report: Report) -> str:
    if report.retrieval is None:
        return "-"
    k = max(report.retrieval.turn_recall)
    return f"{percent(report.retrieval.turn_recall[k])} at {k}"


def _unscored(ranking: Ranking) -> Iterator[Block]:
    """Those that lack what the measure needs. What went wrong in a run has a warning of its own."""
    waiting = [entry for entry in ranking.entries if entry.overall.mean is None and entry.report.holds]
    if not (names := ", ".join(entry.name for entry in waiting)):
        return
    if ranking.on == "recall":
        yield Paragraph(f"No recall for {names}: the harness gave no source ids.", "warning")
    else:
        reason = (
            waiting[0].report.lead.waits_for_judge() or "Add a judge with `benchseal judge RUN --judge-model MODEL`."
        )
        yield Paragraph(f"No score yet for {names}. {reason}", "warning")


def _warnings(ranking: Ranking) -> Iterator[Block]:
    for entry in ranking.entries:
        report = entry.report
        if lost := unmeasured(report):
            yield Paragraph(f"{entry.name}: {count(len(lost), 'task')} not measured. {lost[0].reason}", "warning")
        yield from failure_summary(entry.name, report.failed, first_failure(report))
        yield from share_warning(report.retrieval.large_share if report.retrieval else None, entry.name)
        lacking = report.gateway.unknown.get("cost_usd") if report.gateway else None
        if lacking and report.usage.cost_usd is not None:
            yield Paragraph(f"The cost of {entry.name} is not its whole cost: {lacking}.", "warning")
        yield from (Paragraph(f"{entry.name}: {doubt}", "warning") for doubt in _doubts_about_judges(report))
    if not all(entry.report.held_out_split for entry in ranking.entries):
        yield Paragraph("These questions are not held out: a system may have been tuned on them.")


def _doubts_about_judges(report: Report) -> Iterator[str]:
    for judge in report.judges:
        if not judge.finished:
            yield f"{judge.name} is incomplete. {judge.reason}"
        if judge.errata and judge.errata.above_ceiling:
            yield f"{judge.name} is above the ceiling that wrong golds leave."


def _categories(measure: Score, entries: Sequence[Entry]) -> Iterator[Table]:
    if len(first := entries[0].categories) < 2:
        return
    lines = [
        [measure.title, *first],
        ["questions", *(f"{figure.questions:,}" for figure in first.values())],
        *([e.title, *(score(e.categories[name].mean if e.categories else None) for name in first)] for e in entries),
    ]
    # Many categories, or long names, get a row each.
    header, *rows = zip(*lines, strict=True) if sum(map(len, first)) > _WIDEST_HEADER else lines
    yield Table(header, rows)


def _judges(ranking: Ranking) -> Iterator[Block]:
    """By judge, since one judge's accuracy says nothing against another's."""
    rows = [
        (judge.name, entry.title, *judge_figures(judge, entry.report))
        for entry in ranking.entries
        for judge in entry.report.judges
    ]
    if rows:
        yield Table(("judge", "run", *judge_columns(ranking.entries[0].report)), sorted(rows, key=lambda row: row[0]))


def _contrasts(ranking: Ranking) -> Iterator[Block]:
    if not (contrasts := ranking.contrasts):
        return
    titles = {entry.name: entry.title for entry in ranking.entries}
    rows = [
        (
            titles[c.b],
            titles[c.a],
            signed(c.difference),
            signed_span(c.interval),
            *map(chance, (c.p_value, c.corrected_p_value)),
        )
        for c in contrasts
    ]
    yield Table(("run", "minus", "difference", "95% interval", "p", "corrected p"), rows)
    conversations = ranking.conversations
    if conversations == 1:
        yield Paragraph(ONE_CONVERSATION, "warning")
        return
    real = sum((contrast.corrected_p_value or 1) < 1 - LEVEL for contrast in contrasts)
    yield Paragraph(
        f"After Holm's correction for {count(len(contrasts), 'comparison')}, the number under 0.05 is {real}. "
        "The intervals are not corrected."
    )
    if too_few(conversations, len(contrasts)):
        yield Paragraph(f"{conversations} conversations are too few for a corrected p-value under 0.05.", "warning")
