"""The page of many runs: a matrix, or those given to `report`."""

from collections.abc import Sequence
from dataclasses import replace

from benchseal.base.words import count, score
from benchseal.reporting.blocks import Heading, Paragraph, Table
from benchseal.reporting.figures import against_chance, signed, too_few
from benchseal.reporting.html.answers import AnswerSets
from benchseal.reporting.html.charts import Bars
from benchseal.reporting.html.explorer import explorer
from benchseal.reporting.html.focus import Focus, renamed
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
    what_it_measures,
)
from benchseal.reporting.rollup import (
    group_warnings,
    measure_title,
    partial_warning,
    ranking_blocks,
    shown_figure,
    shows_f1,
)
from benchseal.reporting.sections import NOT_THE_SCORE, covered
from benchseal.scoring.rollup import Ranking, Rollup


def rollup_page(rollup: Rollup, all_answer_sets: Sequence[AnswerSets]) -> Page:
    """`all_answer_sets` has an item for each ranking."""
    entries = [entry for ranking in rollup.rankings for entry in ranking.entries]
    datasets = " and ".join(dict.fromkeys(entry.report.dataset.title for entry in entries))
    page = Page(
        title=f"{count(len(entries), 'run')} on {datasets}",
        opening=list(group_warnings(rollup)),
        footer=[Paragraph(f"{entry.name}: {entry.report.signature}", "quiet") for entry in entries],
    )
    if len(rollup.rankings) == 1:
        (ranking,), (answer_sets,) = rollup.rankings, all_answer_sets
        sections = _sections(ranking, answer_sets)
        return replace(page, subtitle=_covered(ranking), opening=_opening(ranking), sections=sections)
    sections = []
    for number, (ranking, answer_sets) in enumerate(zip(rollup.rankings, all_answer_sets, strict=True), 1):
        sections.append(Section(f"Group {number}", [Paragraph(_covered(ranking)), *_opening(ranking)]))
        sections += [replace(section, listed=False) for section in _sections(ranking, answer_sets)]
    return replace(page, sections=sections)


def _covered(ranking: Ranking) -> str:
    return f"{covered(ranking.entries[0].report)} · {ranking.metric}"


def _opening(ranking: Ranking) -> list[Part]:
    banner = partial_warning(ranking.entries[0].report)
    warnings = [warning for warning in paragraphs(ranking_blocks(ranking), "warning") if warning not in banner]
    return [*banner, _lead(ranking), _scale(ranking), *warnings]


def _lead(ranking: Ranking) -> Lead:
    best, *others = ranking.entries
    if (mean := best.overall.mean) is None:
        return Lead("No score", "no run is judged in full" if shows_f1(ranking) else "no run is measured in full")
    title, measure = measure_title(ranking), what_it_measures(ranking.on, ranking.judge, best.overall.questions)
    if not others or (next_mean := others[0].overall.mean) is None:
        return Lead(score(mean), f"{title} of {best.title}", "", measure)
    if abs(mean - next_mean) < 1e-9:
        return Lead(score(mean), f"the highest {title}", f"{best.title} and {others[0].title} are level.", measure)
    meaning = f"That is {signed(mean - next_mean)} against the next, {others[0].title}"
    for contrast in ranking.contrasts:
        if {contrast.a, contrast.b} == {best.name, others[0].name}:
            if contrast.corrected_p_value is None or too_few(ranking.conversations, len(ranking.contrasts)):
                meaning += ": there are too few conversations to tell that from chance"
            else:
                meaning += f": {against_chance(contrast.corrected_p_value)}"
    return Lead(score(mean), f"the highest {title}, by {best.title}", f"{meaning}.", measure)


def _scale(ranking: Ranking) -> Bars:
    first, inks = ranking.entries[0].report, inks_of(entry.title for entry in ranking.entries)
    bars = [
        score_bar(e.title, figure.mean, figure.interval, e.system if e.title == e.name else e.name, inks[e.title])
        for e in ranking.entries
        for figure in [shown_figure(ranking, e)]
    ]
    if shows_f1(ranking):
        return between_controls(bars, first, NOT_THE_SCORE, first.controls_by_rule)
    return between_controls(bars, first, "" if ranking.is_on_headline else measure_title(ranking), ranking.controls)


def _sections(ranking: Ranking, answer_sets: AnswerSets) -> list[Section]:
    reports = {entry.title: entry.report for entry in ranking.entries}
    blocks = ranking_blocks(ranking)
    figures = [b for b in blocks if isinstance(b, Table) or (isinstance(b, Paragraph) and b.tone != "warning")]
    focus, answer_sets = None, renamed(answer_sets, {entry.name: entry.title for entry in ranking.entries})
    if ranking.entries[0].scores and not ranking.is_on_headline:
        scores = [entry.scores for entry in ranking.entries[: len(answer_sets.sets)]]
        focus = Focus(ranking.on, ranking.measure, bool(ranking.judge), scores)
        answer_sets = focus.narrow(answer_sets)
    first = ranking.entries[0].report
    rows = [(task, *(score(r.tasks[task].reward) for r in reports.values())) for task in first.tasks]
    corner = NOT_THE_SCORE if first.headline.is_judged else "F1"
    by_task = [] if first.has_one_question_each else [Table((corner, *reports), rows)]
    notes = [Paragraph(f"{name}: {note}") for name, report in reports.items() for note in report.notes]
    questions: list[Part] = [explorer(answer_sets, focus)]
    if len(answer_sets.sets) < len(reports):
        questions.insert(0, Paragraph(f"The best {len(answer_sets.sets)} runs. Each run's own report has the rest."))
    return [
        *side_by_side(Section("Recall", recall_plot(reports)), Section("Cost", cost_plot(reports))),
        Section("Outcomes", outcome_table(answer_sets)),
        Section("Figures", figures),
        Section("Questions", questions),
        Section("Details", folds([Heading("Conversations"), *by_task, Heading("Notes"), *notes])),
    ]
