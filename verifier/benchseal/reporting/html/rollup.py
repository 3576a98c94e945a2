"""The page of many runs: a matrix, or those given to `report`."""

from collections.abc import Sequence
from dataclasses import replace

from benchseal.base.words import count, listed, score
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table
from benchseal.reporting.figures import against_chance, signed, too_few
from benchseal.reporting.findings import findings_cell
from benchseal.reporting.html.answers import Answers
from benchseal.reporting.html.charts import Bars
from benchseal.reporting.html.explorer import explorer
from benchseal.reporting.html.page import Lead, Page, Part, Section
from benchseal.reporting.html.parts import (
    behind_findings,
    between_controls,
    cost_plot,
    folds,
    inks_of,
    outcome_table,
    paragraphs,
    recall_plot,
    score_bar,
    side_by_side,
    what_it_measures,
)
from benchseal.reporting.rollup import group_names, overview_blocks, ranking_blocks, shown
from benchseal.reporting.sections import covered
from benchseal.reporting.systems import Experiment
from benchseal.scoring.rollup import Entry, Ranking, Rollup


def rollup_page(
    rollup: Rollup, all_answers: Sequence[Answers], experiments: Sequence[Experiment], remarks: Sequence[Block]
) -> Page:
    """`all_answers` has an item for each ranking. The `remarks` stand at the top."""
    entries = [entry for ranking in rollup.rankings for entry in ranking.entries]
    datasets = listed(dict.fromkeys(entry.report.dataset.title for entry in entries))
    page = Page(
        title=f"{count(len(entries), 'run')} on {datasets}",
        opening=[*overview_blocks(rollup, experiments), *remarks],
        footer=[Paragraph(f"{entry.name}: {entry.report.signature}", "quiet") for entry in entries],
    )
    if len(rollup.rankings) == 1:
        (ranking,), (answers,) = rollup.rankings, all_answers
        opening = [*_opening(ranking), *page.opening]
        return replace(page, subtitle=_covered(ranking), opening=opening, sections=_sections(ranking, answers))
    sections = []
    for name, ranking, answers in zip(group_names(rollup), rollup.rankings, all_answers, strict=True):
        sections.append(Section(name, [Paragraph(_covered(ranking)), *_opening(ranking)]))
        for section in _sections(ranking, answers):
            sections.append(replace(section, title=f"{name}: {section.title.lower()}", listed=False))
    return replace(page, sections=sections)


def _covered(ranking: Ranking) -> str:
    return f"{covered(ranking.entries[0].report)} · {ranking.metric}"


def _opening(ranking: Ranking) -> list[Part]:
    blocks = list(ranking_blocks(ranking))
    return [_lead(ranking), *paragraphs(blocks, "finding"), _scale(ranking), *paragraphs(blocks, "warning")]


def _lead(ranking: Ranking) -> Lead:
    best, *others = ranking.entries
    if (mean := best.overall.mean) is None:
        return Lead("No score", f"no run is {'judged' if ranking.score.waits_for_judge() else 'measured'} in full")
    title, measure = ranking.score.title, what_it_measures(ranking.score, best.overall.questions)
    if best.rank is None:
        return Lead("No ranking", "a finding takes every run that has a score out of it", "", measure)
    if not others or others[0].rank is None or (next_mean := others[0].overall.mean) is None:
        return Lead(score(mean), f"{title} of {best.title}", "", measure)
    if (level := [entry.title for entry in ranking.entries if entry.rank == 1])[1:]:
        return Lead(score(mean), f"the highest {title}", f"{len(level)} runs are level: {listed(level)}.", measure)
    meaning = f"That is {signed(mean - next_mean)} against the next, {others[0].title}"
    for contrast in ranking.contrasts:
        if {contrast.a, contrast.b} == {best.name, others[0].name}:
            if contrast.corrected_p_value is None or too_few(ranking.conversations, len(ranking.contrasts)):
                meaning += ": there are too few conversations to tell that from chance"
            else:
                meaning += f": {against_chance(contrast.corrected_p_value)}"
    return Lead(score(mean), f"the highest {title}, by {best.title}", f"{meaning}.", measure)


def _scale(ranking: Ranking) -> Bars:
    measure, entries = shown(ranking)
    inks = inks_of(entry.title for entry in entries)
    bars = [
        score_bar(entry.title, entry.overall.mean, entry.overall.interval, _remark(entry), inks[entry.title])
        for entry in entries
    ]
    return between_controls(bars, measure, entries[0].report)


def _remark(entry: Entry) -> str:
    if entry.report.unranking:
        return f"not ranked: {findings_cell(entry.report.unranking)}"
    return entry.system if entry.title == entry.name else entry.name


def _sections(ranking: Ranking, answers: Answers) -> list[Section]:
    reports = {entry.title: entry.report for entry in ranking.entries}
    figures = [b for b in ranking_blocks(ranking) if isinstance(b, Table) or b in paragraphs([b], "plain")]
    first, explored = ranking.entries[0].report, ranking.entries[: len(answers.sheets)]
    if explored[0].scores and ranking.on != first.lead.id:
        answers = answers.following(ranking.score, [entry.scores for entry in explored])
    rows = [(task, *(score(r.tasks[task].reward) for r in reports.values())) for task in first.tasks]
    by_task = [] if first.has_one_question_each else [Table((first.by_rule.title, *reports), rows)]
    notes = [Paragraph(f"{name}: {note}") for name, report in reports.items() for note in report.notes]
    questions: list[Part] = [explorer(answers, behind_findings(f for e in explored for f in e.report.findings))]
    if len(explored) < len(reports):
        questions.insert(0, Paragraph(f"The best {len(explored)} runs. Each run's own report has the rest."))
    return [
        *side_by_side(Section("Recall", recall_plot(reports)), Section("Cost", cost_plot(reports))),
        Section("Outcomes", outcome_table(answers)),
        Section("Figures", figures),
        Section("Questions", questions),
        Section("Details", folds([Heading("Conversations"), *by_task, Heading("Notes"), *notes])),
    ]
