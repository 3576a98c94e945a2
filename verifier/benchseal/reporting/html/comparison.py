"""The page of a comparison."""

from collections.abc import Mapping, Sequence

from benchseal.base.words import count, score
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table
from benchseal.reporting.comparison import comparison_blocks
from benchseal.reporting.figures import against_chance, signed, signed_span
from benchseal.reporting.html.answers import AnswerSets
from benchseal.reporting.html.charts import Axis, Bar, Bars
from benchseal.reporting.html.explorer import explorer
from benchseal.reporting.html.page import Lead, Page, Part, Section
from benchseal.reporting.html.parts import (
    between_controls,
    cost_plot,
    folds,
    outcome_table,
    paragraphs,
    recall_plot,
    score_bar,
    side_by_side,
)
from benchseal.reporting.sections import NOT_THE_SCORE
from benchseal.scoring.comparison import Change, Comparison, Difference
from benchseal.scoring.report import Report


def side_names(comparison: Comparison) -> tuple[str, str]:
    return f"A: {comparison.a.name}", f"B: {comparison.b.name}"


def comparison_page(comparison: Comparison, a: Report, b: Report, answer_sets: AnswerSets | None) -> Page:
    """There is a marking if a side is a run folder, since a report holds no answers."""
    blocks, reports = list(comparison_blocks(comparison)), dict(zip(side_names(comparison), (a, b), strict=True))
    changes = {"B won": comparison.won, "B lost": comparison.lost}
    tags = {change.question_id: tag for tag, listed in changes.items() for change in listed}
    notes = [Paragraph(f"{name}: {note}") for name, report in reports.items() for note in report.notes]
    tables: list[Block] = [Heading("Scores"), *(block for block in blocks if isinstance(block, Table))]
    tables += [
        block for tag, listed in changes.items() if listed and not answer_sets for block in _changes(tag, listed)
    ]
    signatures = [Paragraph(f"{name}: {report.signature}", "quiet") for name, report in reports.items()]
    return Page(
        title=f"{comparison.b.name} against {comparison.a.name}",
        subtitle=f"On {comparison.measure} · {comparison.dataset.title}",
        opening=[_lead(comparison), *_scale(comparison, a), *paragraphs(blocks, "warning")],
        sections=[
            *side_by_side(
                Section("Categories", _differences(comparison.categories)),
                Section("Conversations", [] if a.has_one_question_each else _differences(comparison.conversations)),
                Section("Recall", recall_plot(reports)),
                Section("Cost", cost_plot(reports)),
                Section("Notes", [*paragraphs(blocks, "plain"), *notes]),
            ),
            Section("Outcomes", outcome_table(answer_sets)),
            Section("Questions", [explorer(answer_sets, tags)] if answer_sets else []),
            Section("Details", folds(tables)),
        ],
        footer=[*paragraphs(blocks, "quiet"), *signatures],
    )


def _lead(comparison: Comparison) -> Lead:
    if comparison.difference is None:
        return Lead("No difference yet", "")
    label = "B minus A" + (f", 95% interval {signed_span(comparison.interval)}" if comparison.interval else "")
    meaning = f"B won {count(len(comparison.won), 'question')} and lost {len(comparison.lost):,}."
    if comparison.p_value is not None:
        meaning += f" The difference is {against_chance(comparison.p_value)}."
    gate = {"pass": " The gate passes.", "regression": " The gate fails."}.get(comparison.outcome, "")
    return Lead(signed(comparison.difference), label, meaning + gate)


def _scale(comparison: Comparison, a: Report) -> list[Part]:
    if comparison.difference is None:
        return []
    first, second = side_names(comparison)
    bars = [
        score_bar(first, comparison.a.mean, comparison.a.interval, comparison.a.subject),
        score_bar(second, comparison.b.mean, comparison.b.interval, comparison.b.subject, "second"),
    ]
    if comparison.on == "f1":
        return [between_controls(bars, a, NOT_THE_SCORE if a.headline.is_judged else "", a.controls_by_rule)]
    # Controls are known over all the questions alone, and the judge of both may not be the one that leads A.
    is_headline = comparison.on == "judge" and a.headline.is_judged and comparison.measure.endswith(a.judges[0].name)
    return [between_controls(bars, a) if is_headline else Bars(bars)]


def _differences(parts: Mapping[str, Difference]) -> list[Part]:
    if len(parts) < 2:
        return []
    bars = [
        Bar(
            label=name,
            value=part.difference,
            figure=signed(part.difference),
            interval=part.interval,
            aside=f"{score(part.a)} → {score(part.b)}",
            ink="second" if part.difference > 0 else "main",
        )
        for name, part in parts.items()
    ]
    ends = [end for part in parts.values() for end in (part.difference, *(part.interval or ()))]
    return [Bars(bars, Axis.around([0, *ends]), "B minus A, over the means of A → B. Right of zero, B is ahead.")]


def _changes(title: str, changes: Sequence[Change]) -> tuple[Heading, Table]:
    rows = [(change.question_id, change.category, score(change.a), score(change.b)) for change in changes]
    return Heading(f"{title} {count(len(rows), 'question')}"), Table(("question", "category", "A", "B"), rows)
