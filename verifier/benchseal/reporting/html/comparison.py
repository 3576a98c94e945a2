"""The page of a comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from benchseal.base.words import count, score
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table
from benchseal.reporting.comparison import comparison_blocks
from benchseal.reporting.figures import against_chance, chance, signed, signed_span, too_few
from benchseal.reporting.html.answers import Answers
from benchseal.reporting.html.charts import Axis, Bar, Bars
from benchseal.reporting.html.explorer import explorer
from benchseal.reporting.html.page import Lead, Page, Part, Section
from benchseal.reporting.html.parts import (
    behind_findings,
    between_controls,
    cost_plot,
    folds,
    outcome_table,
    paragraphs,
    recall_plot,
    score_bar,
    side_by_side,
    what_it_measures,
)
from benchseal.scoring.comparable import unshared_faults
from benchseal.scoring.comparison import Change, Comparison, Difference
from benchseal.scoring.measures import Named, measure
from benchseal.scoring.report import Report
from benchseal.scoring.titles import titles_of
from benchseal.scoring.uncertainty import LEVEL


def side_names(comparison: Comparison) -> tuple[str, str]:
    return f"A: {comparison.a.name}", f"B: {comparison.b.name}"


def retitled(comparison: Comparison, a: Report, b: Report) -> Comparison:
    """With its sides named by what differs between them."""
    titles, sides = titles_of({comparison.a.name: a, comparison.b.name: b}), {}
    for letter, side in (("a", comparison.a), ("b", comparison.b)):
        title, system = titles[side.name]
        remark = side.subject if len(titles) == 1 else system if title == side.name else side.name
        sides[letter] = side.model_copy(update={"name": title, "subject": remark})
    return comparison.model_copy(update=sides)


def comparison_page(comparison: Comparison, a: Report, b: Report, answers: Answers | None) -> Page:
    """`answers` has a sheet for each side that is more than a report, under its name among the `side_names`."""
    blocks, reports = list(comparison_blocks(comparison)), dict(zip(side_names(comparison), (a, b), strict=True))
    changes = {"B won": comparison.won, "B lost": comparison.lost}
    lead, *scale = [_no_winner(reports)] if comparison.difference is None else _opening(comparison, a, b)
    notes = [Paragraph(f"{name}: {note}") for name, report in reports.items() for note in report.notes]
    tables: list[Block] = [Heading("Scores"), *(block for block in blocks if isinstance(block, Table))]
    tables += [block for tag, listed in changes.items() if listed and not answers for block in _changes(tag, listed)]
    signatures = [Paragraph(f"{name}: {report.signature}", "quiet") for name, report in reports.items()]
    return Page(
        title=f"{comparison.b.name} against {comparison.a.name}",
        subtitle=f"On {comparison.measure} · {comparison.dataset.title}",
        opening=[lead, *paragraphs(blocks, "finding"), *scale, *paragraphs(blocks, "warning")],
        sections=[
            *side_by_side(
                Section("Categories", _differences(comparison.categories)),
                Section("Conversations", [] if a.has_one_question_each else _differences(comparison.conversations)),
                Section("Recall", recall_plot(reports)),
                Section("Cost", cost_plot(reports)),
                Section("Notes", [*paragraphs(blocks, "plain"), *notes]),
            ),
            *(_answers(comparison, reports, changes, answers) if answers else []),
            Section("Details", folds(tables)),
        ],
        footer=[*paragraphs(blocks, "quiet"), *signatures],
    )


def _no_winner(reports: Mapping[str, Report]) -> Lead:
    lacking = [name for name, report in reports.items() if not report.holds]
    if len(lacking) != 1:
        return Lead("Neither is measured", "", "So there is no winner, and no difference.")
    return Lead(f"{lacking[0][0]} is not measured", "", f"{lacking[0][3:]} is unfinished, so there is no winner yet.")


def _opening(comparison: Comparison, a: Report, b: Report) -> list[Part]:
    first, second = side_names(comparison)
    bars = [
        score_bar(first, comparison.a.mean, comparison.a.interval, comparison.a.subject),
        score_bar(second, comparison.b.mean, comparison.b.interval, comparison.b.subject, "second"),
    ]
    lead = _lead(comparison)
    if faults := unshared_faults(a, b):
        lead = replace(lead, figure="No winner", label=f"only one side has the finding {', '.join(sorted(faults))}")
    return [lead, between_controls(bars, comparison.score, a)]


def _lead(comparison: Comparison) -> Lead:
    difference, p_value, groups = comparison.difference or 0, comparison.p_value, len(comparison.conversations)
    letter, ahead = ("B", comparison.b) if difference > 0 else ("A", comparison.a)
    is_level = abs(difference) < 0.0005
    label = "they are level" if is_level else f"{ahead.name} is ahead by {score(abs(difference))}"
    interval = f" (95% interval {signed_span(comparison.interval)})" if comparison.interval else ""
    meaning = f"B minus A is {signed(difference)}{interval}"
    if p_value is None or too_few(groups):
        unit = "question" if comparison.has_one_question_each else "conversation"
        verdict = f"Too few {unit}s"
        meaning += f", but {count(groups, unit)} cannot tell any difference from chance."
    else:
        verdict = f"{letter} wins" if p_value < 1 - LEVEL else "No difference" if is_level else "No clear winner"
        meaning += f", which is {against_chance(p_value)} (p-value {chance(p_value)})."
    meaning += f" B won {count(len(comparison.won), 'question')} and lost {len(comparison.lost):,}."
    meaning += "" if comparison.outcome == "compared" else f" The gate {'passes' if comparison.holds else 'fails'}."
    return Lead(verdict, label, meaning, what_it_measures(comparison.score, comparison.questions))


def _answers(
    comparison: Comparison, reports: Mapping[str, Report], changes: Mapping[str, Sequence[Change]], answers: Answers
) -> list[Section]:
    tagged = {tag: [change.question_id for change in listed] for tag, listed in changes.items()}
    tagged |= behind_findings(finding for report in reports.values() for finding in report.findings)
    questions: list[Part] = []
    if comparison.difference is not None:
        tables = measure(comparison.on, [Named(*side) for side in reports.items()]).tables
        by_letter = {name[0]: table.by_question() for name, table in zip(reports, tables, strict=True)}
        answers = answers.following(comparison.score, [by_letter[sheet.name[0]] for sheet in answers.sheets])
        if comparison.on != "recall" and any(len(report.trials) > 1 for report in reports.values()):
            questions = [Paragraph("Scores are means over the trials. Answers and outcomes are the first's.", "quiet")]
    questions.append(explorer(answers, tagged, is_paired=len(answers.sheets) == 2))
    return [Section("Outcomes", outcome_table(answers)), Section("Questions", questions)]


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
