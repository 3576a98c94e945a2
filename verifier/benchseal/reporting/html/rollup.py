"""The page of many runs: a matrix, or those given to `report`."""

from collections.abc import Sequence
from dataclasses import replace

from benchseal.base.words import count, score
from benchseal.reporting.blocks import Heading, Paragraph, Table
from benchseal.reporting.figures import against_chance, signed
from benchseal.reporting.html.answers import AnswerSets
from benchseal.reporting.html.charts import Bars
from benchseal.reporting.html.explorer import explorer
from benchseal.reporting.html.page import Lead, Page, Part, Section
from benchseal.reporting.html.parts import (
    between_controls,
    cost_plot,
    folds,
    inks_of,
    outcome_table,
    paragraphs,
    recall_plot,
    score_bar,
    side_by_side,
)
from benchseal.reporting.rollup import rollup_blocks, shows_f1
from benchseal.reporting.sections import NOT_THE_SCORE, covered
from benchseal.scoring.rollup import Ranking, Rollup


def rollup_page(rollup: Rollup, all_answer_sets: Sequence[AnswerSets]) -> Page:
    """There is a marking for each ranking."""
    entries = [entry for ranking in rollup.rankings for entry in ranking.entries]
    datasets = " and ".join(dict.fromkeys(entry.report.dataset.title for entry in entries))
    warnings = list(dict.fromkeys(paragraphs(rollup_blocks(rollup), "warning")))
    page = Page(
        title=f"{count(len(entries), 'run')} on {datasets}",
        opening=warnings,
        footer=[Paragraph(f"{entry.name}: {entry.report.signature}", "quiet") for entry in entries],
    )
    if len(rollup.rankings) == 1:
        (ranking,), (answer_sets,) = rollup.rankings, all_answer_sets
        opening: list[Part] = [_lead(ranking), _scale(ranking), *warnings]
        return replace(page, subtitle=_covered(ranking), opening=opening, sections=_sections(ranking, answer_sets))
    sections = []
    for number, (ranking, answer_sets) in enumerate(zip(rollup.rankings, all_answer_sets, strict=True), 1):
        sections.append(Section(f"Group {number}", [Paragraph(_covered(ranking)), _lead(ranking), _scale(ranking)]))
        sections += [replace(section, listed=False) for section in _sections(ranking, answer_sets)]
    return replace(page, sections=sections)


def _covered(ranking: Ranking) -> str:
    return f"{covered(ranking.entries[0].report)} · {ranking.metric}"


def _lead(ranking: Ranking) -> Lead:
    best, *others = ranking.entries
    if (mean := best.report.headline.value) is None:
        return Lead("No score", "no run is judged in full" if shows_f1(ranking) else "no run is complete")
    if not others or (next_mean := others[0].report.headline.value) is None:
        return Lead(score(mean), f"{best.report.headline.title} of {best.name}")
    meaning = f"That is {signed(mean - next_mean)} against the next, {others[0].name}"
    for contrast in ranking.contrasts:
        if {contrast.a, contrast.b} == {best.name, others[0].name} and contrast.corrected_p_value is not None:
            meaning += f": {against_chance(contrast.corrected_p_value)}"
    return Lead(score(mean), f"the highest {best.report.headline.title}, by {best.name}", f"{meaning}.")


def _scale(ranking: Ranking) -> Bars:
    reports = {entry.name: entry.report for entry in ranking.entries}
    first, on_f1 = ranking.entries[0].report, shows_f1(ranking)
    bars = [
        score_bar(name, r.question_micro_mean, r.intervals.get("question_micro_mean"), r.subject, ink)
        if on_f1
        else score_bar(name, r.headline.value, r.headline.interval, r.subject, ink)
        for (name, r), ink in zip(reports.items(), inks_of(reports).values(), strict=True)
    ]
    return (
        between_controls(bars, first, NOT_THE_SCORE, first.controls_by_rule) if on_f1 else between_controls(bars, first)
    )


def _sections(ranking: Ranking, answer_sets: AnswerSets) -> list[Section]:
    reports = {entry.name: entry.report for entry in ranking.entries}
    blocks = rollup_blocks(Rollup(complete=True, rankings=(ranking,)))
    figures = [b for b in blocks if isinstance(b, Table) or (isinstance(b, Paragraph) and b.tone != "warning")]
    first = ranking.entries[0].report
    rows = [(task, *(score(r.tasks[task].reward) for r in reports.values())) for task in first.tasks]
    corner = NOT_THE_SCORE if first.headline.is_judged else ""
    by_task = [] if first.has_one_question_each else [Table((corner, *reports), rows)]
    notes = [Paragraph(f"{name}: {note}") for name, report in reports.items() for note in report.notes]
    questions: list[Part] = [explorer(answer_sets)]
    if len(answer_sets.sheets) < len(reports):
        questions.insert(0, Paragraph(f"The best {len(answer_sets.sheets)} runs. Each run's own report has the rest."))
    return [
        *side_by_side(Section("Recall", recall_plot(reports)), Section("Cost", cost_plot(reports))),
        Section("Outcomes", outcome_table(answer_sets)),
        Section("Figures", figures),
        Section("Questions", questions),
        Section("Details", folds([Heading("Conversations"), *by_task, Heading("Notes"), *notes])),
    ]
