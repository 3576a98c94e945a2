"""What the pages of a result, a comparison and a rollup have in common."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import cycle

from benchseal.base.words import capitalized, count, dollars, listed, percent, score
from benchseal.benchmarks.benchmark import ANSWERABLE
from benchseal.gateway.usage import Usage
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table
from benchseal.reporting.figures import full_title, span
from benchseal.reporting.html.answers import Answers
from benchseal.reporting.html.charts import INKS, SCORES, SHARES, Axis, Bar, Bars, Curve, Ink, Plot, Point
from benchseal.reporting.html.page import Fold, Part, Section
from benchseal.reporting.sections import CONTROL_LABELS
from benchseal.scoring.diagnosis import Diagnosis
from benchseal.scoring.findings import Finding
from benchseal.scoring.report import Report
from benchseal.scoring.retrieval import ByK, Retrieval
from benchseal.scoring.scores import Score
from benchseal.scoring.tables import Figure
from benchseal.scoring.uncertainty import Interval

_OUTCOME_INKS: dict[Diagnosis, Ink] = {
    Diagnosis.RIGHT: "main",
    Diagnosis.PARTLY: "fifth",
    Diagnosis.MISSED: "second",
    Diagnosis.MISREAD: "third",
    Diagnosis.BLANK: "sixth",
    Diagnosis.FOOLED: "fourth",
    Diagnosis.STALE: "fifth",
    Diagnosis.FAILED: "fourth",
}


def paragraphs(blocks: Iterable[Block], tone: str) -> list[Paragraph]:
    return [block for block in blocks if isinstance(block, Paragraph) and block.tone == tone]


def folds(blocks: Iterable[Block]) -> list[Fold]:
    """One for each heading. The first block must be one."""
    groups: list[tuple[str, list[Block]]] = []
    for block in blocks:
        if isinstance(block, Heading):
            groups.append((block.text, []))
        else:
            groups[-1][1].append(block)
    return [Fold(title, content) for title, content in groups if content]


def side_by_side(*sections: Section) -> list[Section]:
    """In pairs. One that is left over takes the whole width."""
    shown = [section for section in sections if section.parts]
    return [replace(section, narrow=number < len(shown) // 2 * 2) for number, section in enumerate(shown)]


def what_it_measures(measure: Score, questions: int) -> str:
    return f"The score is {measure.meaning}. It runs from 0 to 1, and is the mean over {count(questions, 'question')}."


def score_bar(label: str, mean: float | None, interval: Interval | None, remark: str = "", ink: Ink = "main") -> Bar:
    return Bar(label, mean, score(mean), interval, remark, span(interval) if interval else "", ink)


def between_controls(own: Sequence[Bar], measure: Score, report: Report) -> Bars:
    """Means among those that the controls get on the same measure, the highest first."""
    faint = [
        score_bar(name, mean, None, CONTROL_LABELS.get(name, "").partition(": ")[2], "faint")
        for name, mean in measure.controls.items()
    ]
    bars = sorted([*faint, *own], key=lambda bar: 1 if bar.value is None else -bar.value)
    unit = "questions" if report.has_one_question_each else "conversations"
    lines = f" A line is a 95% interval, over {unit}." if any(bar.interval for bar in own) else ""
    grey = " Grey bars are controls, on the same questions." if faint else ""
    return Bars(bars, caption=f"{caption_of(measure)}{grey}{lines}")


def all_scores(report: Report) -> list[Part]:
    """A bar for every way in which the answers were scored."""
    bars = [
        score_bar(full_title(each), each.overall.mean, each.overall.interval, remark, "main" if each.judge else "fifth")
        for each in (with_a_mean(each, report) for each in report.scores())
        for remark in [count(each.overall.questions, "question") + (f", by {each.judge.name}" if each.judge else "")]
        if each.overall.mean is not None
    ]
    caption = "The same answers, scored in each way that is at hand. A line is a 95% interval."
    return [Bars(bars, caption=caption)] if bars else []


def with_a_mean(measure: Score, report: Report) -> Score:
    """Other tools' files often have only the answerable questions. Their score by rule is then over those."""
    if measure.id != report.by_rule.id or measure.overall.mean is not None or report.answerable.mean is None:
        return measure
    overall = Figure(**dict(report.answerable), interval=report.intervals.get(ANSWERABLE))
    controls = measure.controls if overall.questions == report.questions else {}
    return replace(measure, title=f"{measure.unit} on the answerable questions", overall=overall, controls=controls)


def caption_of(measure: Score) -> str:
    return f"{capitalized(full_title(measure))}{f', by {measure.judge.name}' if measure.judge else ''}."


def outcome_bars(answers: Answers) -> Bars:
    counts = sum(map(answers.outcomes, answers.sheets), Counter[Diagnosis]())
    total = counts.total()
    bars = [
        Bar(outcome.value, n / total, percent(n / total), aside=f"{n:,} of {total:,}", ink=ink)
        for outcome in Diagnosis
        for n, ink in [(counts[outcome], _OUTCOME_INKS.get(outcome, "faint"))]
        if n
    ]
    split = " One missing evidence turn counts as not retrieved." if counts[Diagnosis.MISSED] else ""
    return Bars(bars, SHARES, answers.basis + split)


def outcome_table(answers: Answers) -> list[Part]:
    counts = {sheet.name: answers.outcomes(sheet) for sheet in answers.sheets}
    seen = [outcome for outcome in Diagnosis if any(own[outcome] for own in counts.values())]
    rows = [(name, *(f"{own[outcome]:,}" for outcome in seen)) for name, own in counts.items()]
    return [Table(("questions", *(outcome.value for outcome in seen)), rows), Paragraph(answers.basis, "quiet")]


def behind_findings(findings: Iterable[Finding]) -> dict[str, list[str]]:
    """The ids of the questions behind each code, for the explorer's filters."""
    tagged = defaultdict[str, list[str]](list)
    for finding in findings:
        tagged[finding.code] += finding.questions
    return tagged


def inks_of(names: Iterable[str]) -> dict[str, Ink]:
    """A result keeps its colour in every chart of a page."""
    return dict(zip(names, cycle(INKS)))


def recall_plot(reports: Mapping[str, Report]) -> list[Part]:
    """One for each unit and, since a colour must name one result, for every so many results as there are inks."""
    inks, names, plots = inks_of(reports), list(reports), list[Part]()
    for unit in ("turn", "session"):
        for first in range(0, len(names), len(INKS)):
            found = ((name, reports[name].retrieval) for name in names[first : first + len(INKS)])
            if own := {name: retrieval for name, retrieval in found if retrieval and retrieval.unit == unit}:
                plots.append(_recall_plot(unit, own, inks))
    if plots and (lacking := [name for name, report in reports.items() if not report.retrieval]):
        plots.append(Paragraph(f"No recall is known for {listed(lacking)}.", "quiet"))
    return plots


def _recall_plot(unit: str, own: Mapping[str, Retrieval], inks: Mapping[str, Ink]) -> Plot:
    at_random = dict(sorted(pair for retrieval in own.values() for pair in retrieval.random.turn_recall.items()))
    ks = list(at_random)
    # k grows by multiples, so its values stand at even steps.
    x = Axis(
        range(len(ks)) if len(ks) > 1 else (-1, 0, 1), lambda offset: _k_at(ks, offset), f"k, in {unit}s retrieved"
    )

    def points(by_k: ByK, labelled: bool) -> list[Point]:
        return [
            Point(ks.index(k), recall, f"{percent(recall)} at {k}", f"{recall:.0%}" if labelled else "")
            for k, recall in by_k.items()
        ]

    random = Curve("at random", points(at_random, False), "faint", dashed=True)
    series = [Curve(name, points(each.turn_recall, len(own) == 1), inks[name]) for name, each in own.items()]
    return Plot([random, *series], x, replace(SHARES, title="Share of the evidence turns found"))


def _k_at(ks: Sequence[int], position: float) -> str:
    return f"{ks[int(position)]:,}" if 0 <= position < len(ks) else ""


def cost_plot(reports: Mapping[str, Report]) -> list[Part]:
    """Nothing if no model was used, or the judges differ. If a price is unknown, tokens stand in for dollars."""
    leads = {name: report.lead for name, report in reports.items()}
    if len({lead.judge.identity for lead in leads.values() if lead.judge}) > 1:
        return []
    scored = [(name, reports[name], mean) for name, lead in leads.items() if (mean := lead.overall.mean) is not None]
    if not any(report.usage.requests for _, report, _ in scored):
        return []
    priced = all(report.usage.cost_usd is not None or not report.usage.requests for _, report, _ in scored)

    def spent(usage: Usage) -> float:
        return (usage.cost_usd or 0) if priced else usage.prompt_tokens + usage.completion_tokens

    series, inks = [], inks_of(reports)
    for number, (name, report, mean) in enumerate(scored, 1):
        x, interval = spent(report.usage), leads[name].overall.interval
        words = f"{score(mean)} for {dollars(x) if priced else f'{x:,.0f} tokens'}"
        label, named = (str(number), f"{number}. {name}") if len(scored) > 1 else ("", name)
        series.append(Curve(f"{named}, {words}", [Point(x, mean, words, label, interval)], inks[name]))
    title = "Cost in US dollars, without judges" if priced else "Tokens in and out, without judges"
    across = Axis.around([0, *(spent(r.usage) for _, r, _ in scored)], _dollar_tick if priced else _token_tick, title)
    lead = leads[scored[0][0]]
    if best := best_control(lead):
        name, floor = best
        line = [Point(end, floor, score(floor)) for end in (0, across.ticks[-1])]
        series.append(Curve(f"the {name} control, {score(floor)} for nothing", line, "faint", dashed=True))
    caption = "" if priced else "A price is unknown, so this counts tokens. Give prices with --prices."
    return [Plot(series, across, replace(SCORES, title=capitalized(lead.title)), caption)]


def best_control(measure: Score) -> tuple[str, float] | None:
    """Of those that never read the conversation. It is unknown until the judge has read them all."""
    means = {name: mean for name, mean in measure.controls.items() if name != "oracle"}
    known = [(name, mean) for name, mean in means.items() if mean is not None]
    return max(known, key=lambda pair: pair[1]) if known and len(known) == len(means) else None


def _dollar_tick(value: float) -> str:
    return f"${value:,.8f}".rstrip("0").rstrip(".")


def _token_tick(value: float) -> str:
    return next((f"{value / size:g}{mark}" for size, mark in ((1e6, "M"), (1e3, "k")) if value >= size), f"{value:g}")
