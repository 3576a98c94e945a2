"""The page of one result."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from benchseal.base.words import count, percent, score
from benchseal.benchmarks.benchmark import ANSWERABLE
from benchseal.benchmarks.keys import sample_id_of
from benchseal.reporting.blocks import Block, Heading, Table, Verbatim
from benchseal.reporting.figures import percent_span, span
from benchseal.reporting.findings import finding_blocks
from benchseal.reporting.html.answers import Answers
from benchseal.reporting.html.charts import SHARES, Axis, Bar, Bars, Curve, Ink, Plot, Point
from benchseal.reporting.html.explorer import explorer
from benchseal.reporting.html.page import Lead, Page, Part, Section
from benchseal.reporting.html.parts import (
    all_scores,
    behind_findings,
    best_control,
    between_controls,
    caption_of,
    cost_plot,
    folds,
    outcome_bars,
    paragraphs,
    recall_plot,
    score_bar,
    side_by_side,
    what_it_measures,
    with_a_mean,
)
from benchseal.reporting.judges import by_rule_beside, is_unsound, judge_blocks
from benchseal.reporting.overturned import Gap
from benchseal.reporting.rounds import curve_blocks, round_means
from benchseal.reporting.sections import (
    by_conversation,
    covered,
    detail_blocks,
    main_scores,
    no_score_yet,
    nothing_was_asked,
)
from benchseal.reporting.why import outcome_blocks
from benchseal.scoring.judged import JudgeResult
from benchseal.scoring.report import Report, RoundPoint, unmeasured
from benchseal.scoring.scores import Score
from benchseal.scoring.uncertainty import Interval


def result_page(report: Report, summary: Sequence[Block], answers: Answers) -> Page:
    """`summary` is what the terminal shows. Its words are sorted by tone, and its tables kept for the end."""
    judged = [block for block in judge_blocks(report) if block not in paragraphs(summary, "warning")]
    curve = [block for block in curve_blocks(report) if isinstance(block, Table)]
    drawn = list(outcome_blocks(report.outcomes)) if report.outcomes else []
    rest = [block for block in summary if block not in (*judged, *curve, *no_score_yet(report), *drawn)]
    own, shown = {report.subject: report}, with_a_mean(main_scores(report)[0], report)
    gap = Gap.between(report, report.judges[0]) if report.judges and not report.judges[0].errors else None
    trials = f", {len(report.trials)} trials" if len(report.trials) > 1 else ""
    tables: list[Block] = [Heading("Scores"), *(block for block in rest if isinstance(block, Table))]
    alerts = [block for block in rest if isinstance(block, Verbatim) or block in paragraphs([block], "warning")]
    page = Page(
        title=f"{report.subject} on {report.dataset.title}",
        subtitle=f"{covered(report)}{trials}" + (f" · run {report.run.id}" if report.run else ""),
        opening=[*_opening(report, shown, gap), *alerts],
        sections=[
            *side_by_side(
                Section("Outcomes", [outcome_bars(answers)]),
                Section("Notes", paragraphs(rest, "plain")),
                Section(
                    "Categories", _categories(report, next(s for s in report.scores() if s.judge) if gap else shown)
                ),
                Section("Conversations", _conversations(report, shown)),
                Section("Recall", recall_plot(own)),
                Section("Cost", cost_plot(own)),
            ),
            Section("Rounds", [*_rounds(report), *curve]),
            Section("Judges", [_judges(report), *judged] if judged else []),
            Section("Questions", [explorer(answers, _filters(report, gap))]),
            Section("Details", folds([*tables, *detail_blocks(report)])),
        ],
        footer=paragraphs(rest, "quiet"),
    )
    if nothing_was_asked(report):
        details = Section("Details", [*paragraphs(rest, "plain"), *folds(detail_blocks(report))])
        lead = Lead("The ingest failed", "no question was asked")
        return replace(page, opening=[lead, *finding_blocks(report.findings), *alerts], sections=[details])
    return page


def _opening(report: Report, shown: Score, gap: Gap | None) -> list[Part]:
    """A file that came with verdicts, and has been judged, leads with the gap between the two."""
    findings = finding_blocks(report.findings)
    if gap is None:
        return [_lead(report, shown), *findings, *_scale(report, shown)]
    points = 100 * (gap.judged - gap.own)
    label = f"{report.judges[0].name} gives {abs(points):.1f} points {'more' if points > 0 else 'less'} than the file"
    figure = f"{percent(gap.own)} → {percent(gap.judged)}"
    lead = Lead(figure, label if abs(points) >= 0.05 else "the judge gives the same as the file", gap.in_words())
    return [lead, *findings, *all_scores(report), *(_scale(report, shown) if shown.judge else [])]


def _filters(report: Report, gap: Gap | None) -> dict[str, Sequence[str]]:
    overturned = {"overturned to wrong": gap.now_wrong, "overturned to right": gap.now_right} if gap else {}
    return overturned | behind_findings(report.findings)


def _lead(report: Report, shown: Score) -> Lead:
    if reason := report.lead.waits_for_judge():
        return Lead("No score yet", "", reason)
    if (mean := shown.overall.mean) is None:
        hint = "What is not measured never counts as zero. Finish the run with --resume."
        tasks = count(len(report.tasks), "question" if report.has_one_question_each else "conversation")
        return Lead("No score", f"{len(unmeasured(report))} of {tasks} not measured", hint)
    interval, best = shown.overall.interval, best_control(shown)
    meaning = _against_control(mean, interval, *best) if best else ""
    if report.failed and report.failed.questions:
        meaning += f" It includes {count(report.failed.questions, 'failed question')}."
    label = f"{shown.title}, 95% interval {span(interval)}" if interval else shown.title
    return Lead(score(mean), label, meaning, what_it_measures(shown, shown.overall.questions))


def _against_control(mean: float, interval: Interval | None, control: str, floor: float) -> str:
    if abs(mean - floor) < 0.0005:
        place = "level with"
    else:
        place = f"{score(abs(mean - floor))} {'above' if mean > floor else 'below'}"
    doubt = " The interval takes that control in." if interval and interval[0] <= floor <= interval[1] else ""
    return f"That is {place} {control}, the best control that never reads the conversation.{doubt}"


def _scale(report: Report, shown: Score) -> list[Part]:
    if shown.overall.mean is None:
        return []
    others = [each for each in by_conversation(report) if each.overall.mean is not None]
    remark = ", ".join(f"{each.title} {score(each.overall.mean)}" for each in others)
    own = replace(score_bar(report.subject, shown.overall.mean, shown.overall.interval, remark), strong=True)
    return [between_controls([own], shown, report)]


def _categories(report: Report, shown: Score) -> list[Part]:
    bars = [
        score_bar(name.replace("_", " "), figure.mean, figure.interval, count(figure.questions, "question"))
        for name, figure in shown.categories.items()
        if figure.mean is not None
    ]
    other = report.benchmark.unanswerable_category if ANSWERABLE in shown.categories else None
    caption = caption_of(shown) + (f" Answerable is every category but {other}." if other else "")
    return [Bars(bars, caption=caption)] if bars else []


def _conversations(report: Report, shown: Score) -> list[Part]:
    means = shown.by_task
    bars = [
        Bar(sample_id_of(name), means.get(name), score(means[name]) if name in means else "not measured")
        for name in report.tasks
    ]
    return [Bars(bars, caption=caption_of(shown))] if len(bars) > 1 and not report.has_one_question_each else []


def _judges(report: Report) -> Bars:
    figure = by_rule_beside(report.judges[0], report)
    by_rule = score_bar(report.by_rule.unit, figure.mean, figure.interval, "by rule, on the same questions", "faint")
    return Bars([*(bar for judge in report.judges for bar in _judge_bars(judge, report)), by_rule], SHARES)


def _judge_bars(judge: JudgeResult, report: Report) -> Iterator[Bar]:
    interval, remark = judge.intervals.get("accuracy"), f"accuracy on {count(judge.questions, 'question')}"
    aside = "(unreliable)" if is_unsound(judge, report) else percent_span(interval) if interval else ""
    yield Bar(judge.name, judge.accuracy, percent(judge.accuracy), interval, remark, aside, strong=True)
    if controls := judge.controls:
        rates = {"accepts wrong answers": controls.false_accept, "rejects right answers": controls.false_reject}
        for label, control in rates.items():
            yield Bar(label, control.rate, percent(control.rate), aside=f"of {control.answers:,}", ink="second")


def _rounds(report: Report) -> list[Part]:
    pools: dict[str, Ink] = {"train": "main", "dev": "second"}
    rounds, fields = report.rounds, {name: field for field, _, name in round_means(report) if name}
    series = [
        Curve(f"{pool}, {name}", points, ink, dashed=name == "conversation mean")
        for pool, ink in pools.items()
        for name in fields
        if (points := list(_curve(rounds, fields, pool, name)))
    ]
    if not series:
        return []
    last = max(1, rounds[-1].round)
    step = -(-last // 10)
    x = Axis(range(0, last + step, step), title="Round (0 is the harness as it came)")
    y = Axis.around((point.y for line in series for point in line.points), title="Score")
    return [Plot(series, x, y, "The score's axis is cut to fit the curve." if y.ticks[0] else "")]


def _curve(rounds: Sequence[RoundPoint], fields: Mapping[str, str], pool: str, name: str) -> Iterator[Point]:
    for point in rounds:
        means = {
            (side, label): mean
            for side, both in (("train", point.train), ("dev", point.dev))
            if both
            for label, field in fields.items()
            if (mean := getattr(both, field)) is not None
        }
        if (mean := means.get((pool, name))) is not None:
            label = "chosen" if point.chosen and mean == max(means.values()) else ""  # above every line
            yield Point(point.round, mean, f"{score(mean)} in round {point.round}", label)
