"""What `report RUN RUN...` prints."""

from collections.abc import Iterator

from benchseal.base.words import count, dollars, percent, score
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table
from benchseal.reporting.failures import failed_cell, failure_summary
from benchseal.reporting.figures import chance, signed, signed_span, span
from benchseal.reporting.judges import JUDGE_FIGURES, judge_figures
from benchseal.reporting.retrieval import share_warning
from benchseal.reporting.sections import NOT_THE_SCORE, covered, why_no_headline
from benchseal.scoring.measures import unreliability_of
from benchseal.scoring.report import Report, first_failure, unmeasured
from benchseal.scoring.rollup import Ranking, Rollup
from benchseal.scoring.uncertainty import LEVEL, ONE_CONVERSATION


def rollup_blocks(rollup: Rollup) -> Iterator[Block]:
    yield Heading(count(sum(len(ranking.entries) for ranking in rollup.rankings), "run"))
    if len(rollup.rankings) > 1:
        is_judged = any(ranking.entries[0].report.headline_judge for ranking in rollup.rankings)
        differences = "metric, data, questions or judge" if is_judged else "metric, data or questions"
        yield Paragraph(
            f"They differ in {differences}, so they stand in {len(rollup.rankings)} groups. "
            "A score in one says nothing against a score in another.",
            "warning",
        )
    for ranking in rollup.rankings:
        first = ranking.entries[0].report
        judged_by = f", judged by {first.headline_judge.name}" if first.headline_judge else ""
        yield Heading(f"{ranking.metric}: {covered(first)}{judged_by}")
        yield _overall(ranking)
        on_f1 = shows_f1(ranking)
        controls = first.controls_by_rule if on_f1 else first.headline_controls
        listed = ", ".join(f"{name} {score(mean)}" for name, mean in controls.items())
        yield Paragraph(f"Controls{', by F1' if on_f1 else ''}: {listed}.")
        yield from _unjudged(ranking)
        yield from _warnings(ranking)
        yield _categories(ranking)
        yield from _judges(ranking)
        yield from _contrasts(ranking)


def shows_f1(ranking: Ranking) -> bool:
    """A judge scores these results, and none of them has that score yet."""
    headline = ranking.entries[0].report.headline
    return headline.is_judged and headline.value is None


def _overall(ranking: Ranking) -> Table:
    on_f1 = shows_f1(ranking)
    rows = [
        (
            entry.name,
            report.subject,
            score(report.question_micro_mean if on_f1 else report.headline.value),
            span(report.intervals.get("question_micro_mean") if on_f1 else report.headline.interval),
            failed_cell(report.failed),
            _recall(report),
            dollars(report.usage.cost_usd) if report.usage.requests else "-",
        )
        for entry in ranking.entries
        for report in [entry.report]
    ]
    title = NOT_THE_SCORE if on_f1 else ranking.entries[0].report.headline.title.removeprefix("question-")
    return Table(("run", "", title, "95% interval", "failed", "turn recall", "cost"), rows)


def _recall(report: Report) -> str:
    if report.retrieval is None:
        return "-"
    k = max(report.retrieval.turn_recall)
    return f"{percent(report.retrieval.turn_recall[k])} at {k}"


def _unjudged(ranking: Ranking) -> Iterator[Block]:
    waiting = {entry.name: why_no_headline(entry.report) for entry in ranking.entries if not entry.report.judges}
    if names := [name for name, reason in waiting.items() if reason]:
        yield Paragraph(f"No score yet for {', '.join(names)}. {waiting[names[0]]}", "warning")


def _warnings(ranking: Ranking) -> Iterator[Block]:
    for entry in ranking.entries:
        report = entry.report
        if lost := unmeasured(report):
            yield Paragraph(f"{entry.name}: {count(len(lost), 'task')} not measured. {lost[0].reason}", "warning")
        yield from failure_summary(entry.name, report.failed, first_failure(report))
        yield from share_warning(report.retrieval.large_share if report.retrieval else None, entry.name)
        if report.run and report.run.backend == "mock":
            yield Paragraph(f"{entry.name} used the mock backend, and measures nothing.", "warning")
        for judge in report.judges:
            if not judge.finished:
                yield Paragraph(f"{entry.name}: {judge.name} is incomplete. {judge.reason}", "warning")
            if warning := unreliability_of(judge):
                yield Paragraph(f"{entry.name}: {warning}", "warning")
            if judge.errata and judge.errata.above_ceiling:
                yield Paragraph(f"{entry.name}: {judge.name} is above the ceiling that wrong golds leave.", "warning")
    if bare := [entry.name for entry in ranking.entries if entry.report.sandbox == "none"]:
        yield Paragraph(f"No sandbox, so the answers could have been read: {', '.join(bare)}.", "warning")
    if not all(entry.report.held_out_split for entry in ranking.entries):
        yield Paragraph("These questions are not held out: a system may have been tuned on them.")


def _categories(ranking: Ranking) -> Table:
    first = ranking.entries[0].report
    if first.headline.is_judged:
        return _judged_categories(ranking)
    rows = [["questions", *(f"{group.questions:,}" for group in (*first.categories.values(), first.answerable))]]
    rows += [
        [entry.name, *(score(group.mean) for group in (*entry.report.categories.values(), entry.report.answerable))]
        for entry in ranking.entries
    ]
    return Table(("", *first.categories, "answerable"), rows)


def _judged_categories(ranking: Ranking) -> Table:
    """A row for each category, as these have many, with long names."""
    on_f1 = shows_f1(ranking)
    sources = {e.name: e.report if on_f1 else e.report.headline_judge for e in ranking.entries}
    rows = [
        [name, f"{group.questions:,}", *(score(own.categories[name].mean if own else None) for own in sources.values())]
        for name, group in ranking.entries[0].report.categories.items()
    ]
    return Table(("F1" if on_f1 else "judged accuracy", "questions", *sources), rows)


def _judges(ranking: Ranking) -> Iterator[Block]:
    """By judge, since one judge's accuracy says nothing against another's."""
    rows = [
        (judge.name, entry.name, *judge_figures(judge, entry.report))
        for entry in ranking.entries
        for judge in entry.report.judges
    ]
    if rows:
        yield Table(("judge", "run", *JUDGE_FIGURES), sorted(rows, key=lambda row: row[0]))


def _contrasts(ranking: Ranking) -> Iterator[Block]:
    if not (contrasts := ranking.contrasts):
        return
    rows = [
        (c.b, c.a, signed(c.difference), signed_span(c.interval), chance(c.p_value), chance(c.corrected_p_value))
        for c in contrasts
    ]
    yield Table(("run", "minus", "difference", "95% interval", "p", "corrected p"), rows)
    conversations = len(ranking.entries[0].report.tasks)
    if conversations == 1:
        yield Paragraph(ONE_CONVERSATION, "warning")
        return
    real = sum((contrast.corrected_p_value or 1) < 1 - LEVEL for contrast in contrasts)
    yield Paragraph(
        f"After Holm's correction for {count(len(contrasts), 'comparison')}, the number under 0.05 is {real}. "
        "The intervals are not corrected."
    )
    if len(contrasts) * 2 / 2**conversations >= 1 - LEVEL:
        yield Paragraph(f"{conversations} conversations are too few for a corrected p-value under 0.05.", "warning")
