"""What `report RUN RUN...` prints."""

from collections.abc import Iterator

from benchseal.base.words import count, dollars, percent, score
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table
from benchseal.reporting.failures import failed_cell, failure_summary
from benchseal.reporting.figures import chance, signed, signed_span, span, too_few
from benchseal.reporting.judges import JUDGE_FIGURES, judge_figures
from benchseal.reporting.retrieval import share_warning
from benchseal.reporting.sections import NOT_THE_SCORE, covered, why_no_headline
from benchseal.scoring.measures import unreliability_of
from benchseal.scoring.report import Report, first_failure, unmeasured
from benchseal.scoring.rollup import Entry, Figure, Ranking, Rollup
from benchseal.scoring.uncertainty import LEVEL, ONE_CONVERSATION


def rollup_blocks(rollup: Rollup) -> Iterator[Block]:
    yield Heading(count(sum(len(ranking.entries) for ranking in rollup.rankings), "run"))
    yield from group_warnings(rollup)
    for number, ranking in enumerate(rollup.rankings, 1):
        group = f"Group {number}, " if len(rollup.rankings) > 1 else ""
        judged_by = f", judged by {ranking.judge}" if ranking.judge else ""
        yield Heading(f"{group}{ranking.metric}: {covered(ranking.entries[0].report)}{judged_by}")
        yield from ranking_blocks(ranking)


def group_warnings(rollup: Rollup) -> Iterator[Block]:
    if len(rollup.rankings) > 1:
        yield Paragraph(
            f"They stand in {len(rollup.rankings)} groups. A score in one says nothing against a score in another.",
            "warning",
        )
    for number, ranking in enumerate(rollup.rankings[1:], 2):
        yield Paragraph(f"Groups 1 and {number} cannot be compared: {ranking.apart}.", "warning")


def ranking_blocks(ranking: Ranking) -> Iterator[Block]:
    yield _overall(ranking)
    on_f1 = shows_f1(ranking)
    if controls := ranking.entries[0].report.controls_by_rule if on_f1 else ranking.controls:
        listed = ", ".join(f"{name} {score(mean)}" for name, mean in controls.items())
        yield Paragraph(f"Controls{', by F1' if on_f1 else ''}: {listed}.")
    yield from partial_warning(ranking.entries[0].report)
    yield from _unscored(ranking)
    yield from _warnings(ranking)
    yield from _categories(ranking)
    yield from _judges(ranking)
    yield from _contrasts(ranking)


def partial_warning(report: Report) -> list[Paragraph]:
    return [Paragraph(note, "warning") for note in report.notes if note.startswith(("Partial:", "This covers "))]


def shows_f1(ranking: Ranking) -> bool:
    """A judge scores these results, and none of them has that score yet."""
    return ranking.on == "judge" and ranking.is_on_headline and ranking.judge is None


def shown_figure(ranking: Ranking, entry: Entry) -> Figure:
    if not shows_f1(ranking):
        return entry.overall
    mean, interval = entry.report.question_micro_mean, entry.report.intervals.get("question_micro_mean")
    return Figure(questions=entry.report.questions, mean=mean, interval=interval)


def measure_title(ranking: Ranking) -> str:
    headline = ranking.entries[0].report.headline
    if shows_f1(ranking) or (ranking.on == "f1" and headline.is_judged):
        return NOT_THE_SCORE
    return headline.title if ranking.is_on_headline else ranking.measure.removeprefix("the ")


def _overall(ranking: Ranking) -> Table:
    rows = [
        (
            entry.name,
            entry.system,
            score(figure.mean),
            span(figure.interval),
            failed_cell(entry.report.failed),
            _recall(entry.report),
            dollars(entry.report.usage.cost_usd) if entry.report.usage.requests else "-",
        )
        for entry in ranking.entries
        for figure in [shown_figure(ranking, entry)]
    ]
    title = measure_title(ranking).removeprefix("question-")
    return Table(("run", "system", title, "95% interval", "failed", "turn recall", "cost"), rows)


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
        reason = why_no_headline(waiting[0].report) or "Add a judge with `benchseal judge RUN --judge-model MODEL`."
        yield Paragraph(f"No score yet for {names}. {reason}", "warning")


def _warnings(ranking: Ranking) -> Iterator[Block]:
    for entry in ranking.entries:
        report = entry.report
        if lost := unmeasured(report):
            yield Paragraph(f"{entry.name}: {count(len(lost), 'task')} not measured. {lost[0].reason}", "warning")
        yield from failure_summary(entry.name, report.failed, first_failure(report))
        yield from share_warning(report.retrieval.large_share if report.retrieval else None, entry.name)
        if report.used_mock:
            yield Paragraph(f"{entry.name} used the mock backend, and measures nothing.", "warning")
        lacking = report.gateway.unknown.get("cost_usd") if report.gateway else None
        if lacking and report.usage.cost_usd is not None:
            yield Paragraph(f"The cost of {entry.name} is not its whole cost: {lacking}.", "warning")
        yield from (Paragraph(f"{entry.name}: {doubt}", "warning") for doubt in _doubts_about_judges(report))
    if bare := [entry.name for entry in ranking.entries if entry.report.sandbox == "none"]:
        yield Paragraph(f"No sandbox, so the answers could have been read: {', '.join(bare)}.", "warning")
    if not all(entry.report.held_out_split for entry in ranking.entries):
        yield Paragraph("These questions are not held out: a system may have been tuned on them.")


def _doubts_about_judges(report: Report) -> Iterator[str]:
    for judge in report.judges:
        if not judge.finished:
            yield f"{judge.name} is incomplete. {judge.reason}"
        if warning := unreliability_of(judge):
            yield warning
        if judge.errata and judge.errata.above_ceiling:
            yield f"{judge.name} is above the ceiling that wrong golds leave."


def _categories(ranking: Ranking) -> Iterator[Table]:
    on_f1 = shows_f1(ranking)
    groups = {entry.title: entry.report.categories if on_f1 else entry.categories for entry in ranking.entries}
    if len(first := groups[ranking.entries[0].title]) < 2:
        return
    lines = [
        ["F1" if on_f1 else measure_title(ranking) if ranking.judge else "", *first],
        ["questions", *(f"{group.questions:,}" for group in first.values())],
        *([title, *(score(own[name].mean if own else None) for name in first)] for title, own in groups.items()),
    ]
    # The judged benchmarks have many categories, with long names, so each gets a row.
    header, *rows = zip(*lines, strict=True) if ranking.entries[0].report.headline.is_judged else lines
    yield Table(header, rows)


def _judges(ranking: Ranking) -> Iterator[Block]:
    """By judge, since one judge's accuracy says nothing against another's."""
    rows = [
        (judge.name, entry.title, *judge_figures(judge, entry.report))
        for entry in ranking.entries
        for judge in entry.report.judges
    ]
    if rows:
        yield Table(("judge", "run", *JUDGE_FIGURES), sorted(rows, key=lambda row: row[0]))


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
