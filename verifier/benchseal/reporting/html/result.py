"""The page of one result."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from benchseal.base.words import count, percent, score
from benchseal.benchmarks.keys import sample_id_of
from benchseal.reporting.blocks import Block, Heading, Table, Verbatim
from benchseal.reporting.figures import percent_span, span
from benchseal.reporting.html.answers import AnswerSets
from benchseal.reporting.html.charts import SHARES, Axis, Bar, Bars, Curve, Ink, Plot, Point
from benchseal.reporting.html.explorer import explorer
from benchseal.reporting.html.page import Lead, Page, Part, Section
from benchseal.reporting.html.parts import (
    best_control,
    between_controls,
    cost_plot,
    folds,
    outcome_bars,
    paragraphs,
    recall_plot,
    score_bar,
    side_by_side,
)
from benchseal.reporting.judges import judge_blocks
from benchseal.reporting.rounds import curve_blocks
from benchseal.reporting.sections import detail_blocks, nothing_was_asked
from benchseal.scoring.measures import unreliability_of
from benchseal.scoring.report import JudgeResult, Report, RoundPoint, unmeasured
from benchseal.scoring.uncertainty import Interval

_MEANS = ("question-micro mean", "conversation mean")


def result_page(report: Report, summary: Sequence[Block], answer_sets: AnswerSets) -> Page:
    """`summary` is what the terminal shows. Its words are sorted by tone, and its tables kept for the end."""
    judged = [block for block in judge_blocks(report) if block not in paragraphs(summary, "warning")]
    curve = [block for block in curve_blocks(report.rounds) if isinstance(block, Table)] if report.rounds else []
    rest = [block for block in summary if block not in (*judged, *curve)]
    own = {report.subject: report}
    covered = f"{count(report.questions, 'question')} in {count(len(report.tasks), 'conversation')}"
    trials = f", {len(report.trials)} trials" if len(report.trials) > 1 else ""
    tables: list[Block] = [Heading("Scores"), *(block for block in rest if isinstance(block, Table))]
    alerts = [block for block in rest if isinstance(block, Verbatim) or block in paragraphs([block], "warning")]
    page = Page(
        title=f"{report.subject} on {report.dataset.title}",
        subtitle=f"{covered}{trials}" + (f" · run {report.run.id}" if report.run else ""),
        opening=[_lead(report), *_scale(report), *alerts],
        sections=[
            *side_by_side(
                Section(
                    "Outcomes",
                    [outcome_bars([line for lines in answer_sets.lines for line in lines], answer_sets.basis)],
                ),
                Section("Notes", paragraphs(rest, "plain")),
                Section("Categories", _categories(report)),
                Section("Conversations", _conversations(report)),
                Section("Recall", recall_plot(own)),
                Section("Cost", cost_plot(own)),
            ),
            Section("Rounds", [*_rounds(report.rounds), *curve]),
            Section("Judges", [_judges(report), *judged] if judged else []),
            Section("Questions", [explorer(answer_sets)]),
            Section("Details", folds([*tables, *detail_blocks(report)])),
        ],
        footer=paragraphs(rest, "quiet"),
    )
    if nothing_was_asked(report):
        details = Section("Details", [*paragraphs(rest, "plain"), *folds(detail_blocks(report))])
        return replace(page, opening=[Lead("The ingest failed", "no question was asked"), *alerts], sections=[details])
    return page


def _lead(report: Report) -> Lead:
    if (mean := report.headline.value) is None:
        return _no_overall_mean(report)
    interval, (control, floor) = report.headline.interval, best_control(report)
    if abs(mean - floor) < 0.0005:
        place = "level with"
    else:
        place = f"{score(abs(mean - floor))} {'above' if mean > floor else 'below'}"
    doubt = " The interval takes that control in." if interval and interval[0] <= floor <= interval[1] else ""
    meaning = f"That is {place} {control}, the best control that never reads the conversation.{doubt}"
    if report.failed and report.failed.questions:
        meaning += f" It includes {count(report.failed.questions, 'failed question')}."
    return Lead(score(mean), _with_interval(report.headline.title, interval), meaning)


def _no_overall_mean(report: Report) -> Lead:
    if report.headline.is_judged and not unmeasured(report):
        return Lead("No score", "no judge has read every answer", "Add or finish one with `benchseal judge`.")
    if (answerable := report.answerable).mean is not None:
        label = f"F1 on {count(answerable.questions, 'answerable question')}"
        return Lead(score(answerable.mean), _with_interval(label, report.intervals.get("answerable")))
    lost = len(unmeasured(report))
    hint = "What is not measured never counts as zero. Finish the run with --resume."
    return Lead("No score", f"{lost} of {count(len(report.tasks), 'conversation')} not measured", hint)


def _with_interval(label: str, interval: Interval | None) -> str:
    return f"{label}, 95% interval {span(interval)}" if interval else label


def _scale(report: Report) -> list[Part]:
    if report.headline.value is not None:
        remark = f"conversation mean {score(report.conversation_mean)}"
        own = score_bar(report.subject, report.headline.value, report.headline.interval, remark)
        return [between_controls([replace(own, strong=True)], report)]
    # Imported results often leave out the unanswerable questions, and then their controls do too.
    if report.answerable.mean is not None and report.answerable.questions == report.questions:
        own = score_bar(report.subject, report.answerable.mean, report.intervals.get("answerable"))
        return [between_controls([replace(own, strong=True)], report, "F1 on the answerable questions")]
    return []


def _categories(report: Report) -> list[Part]:
    bars = [
        score_bar(name, group.mean, report.intervals.get(name), count(group.questions, "question"))
        for name, group in (*report.categories.items(), ("answerable", report.answerable))
        if group.mean is not None
    ]
    other = report.benchmark.unanswerable_category
    return [Bars(bars, caption=f"Answerable is every category but {other}." if other else "")] if bars else []


def _conversations(report: Report) -> list[Part]:
    bars = [
        Bar(sample_id_of(name), task.reward, "not measured" if task.reward is None else score(task.reward))
        for name, task in report.tasks.items()
    ]
    return [Bars(bars)] if len(bars) > 1 else []


def _judges(report: Report) -> Bars:
    f1 = score_bar("F1", report.answerable.mean, report.intervals.get("answerable"), "on the same questions", "faint")
    return Bars([*(bar for judge in report.judges for bar in _judge_bars(judge)), f1], SHARES)


def _judge_bars(judge: JudgeResult) -> Iterator[Bar]:
    interval, remark = judge.intervals.get("accuracy"), f"accuracy on {count(judge.questions, 'answerable question')}"
    aside = "(unreliable)" if unreliability_of(judge) else percent_span(interval) if interval else ""
    yield Bar(judge.name, judge.accuracy, percent(judge.accuracy), interval, remark, aside, strong=True)
    if controls := judge.controls:
        rates = {"accepts wrong answers": controls.false_accept, "rejects right answers": controls.false_reject}
        for label, control in rates.items():
            yield Bar(label, control.rate, percent(control.rate), aside=f"of {control.answers:,}", ink="second")


def _rounds(rounds: Sequence[RoundPoint]) -> list[Part]:
    pools: dict[str, Ink] = {"train": "main", "dev": "second"}
    series = [
        Curve(f"{pool}, {name}", points, ink, dashed=name == "conversation mean")
        for pool, ink in pools.items()
        for name in _MEANS
        if (points := list(_curve(rounds, pool, name)))
    ]
    if not series:
        return []
    last = max(1, rounds[-1].round)
    step = -(-last // 10)
    x = Axis(range(0, last + step, step), title="Round (0 is the harness as it came)")
    y = Axis.around((point.y for line in series for point in line.points), title="Score")
    return [Plot(series, x, y, "The score's axis is cut to fit the curve." if y.ticks[0] else "")]


def _curve(rounds: Sequence[RoundPoint], pool: str, name: str) -> Iterator[Point]:
    for point in rounds:
        means = {
            (side, label): mean
            for side, both in (("train", point.train), ("dev", point.dev))
            if both
            for label, mean in zip(_MEANS, (both.question_micro_mean, both.conversation_mean), strict=True)
            if mean is not None
        }
        if (mean := means.get((pool, name))) is not None:
            label = "chosen" if point.chosen and mean == max(means.values()) else ""  # above every line
            yield Point(point.round, mean, f"{score(mean)} in round {point.round}", label)
