"""The page of one result."""

from collections.abc import Iterator, Mapping, Sequence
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
    what_it_measures,
)
from benchseal.reporting.judges import judge_blocks
from benchseal.reporting.rollup import partial_warning
from benchseal.reporting.rounds import are_judged, curve_blocks
from benchseal.reporting.sections import (
    NOT_THE_SCORE,
    covered,
    detail_blocks,
    no_score_yet,
    nothing_was_asked,
    why_no_headline,
)
from benchseal.reporting.why import outcome_blocks
from benchseal.scoring.measures import unreliability_of
from benchseal.scoring.report import JudgeResult, Report, RoundPoint, unmeasured
from benchseal.scoring.uncertainty import Interval

_MEANS = {"question-micro mean": "question_micro_mean", "conversation mean": "conversation_mean"}


def result_page(report: Report, summary: Sequence[Block], answer_sets: AnswerSets) -> Page:
    """`summary` is what the terminal shows. Its words are sorted by tone, and its tables kept for the end."""
    judged = [block for block in judge_blocks(report) if block not in paragraphs(summary, "warning")]
    curve = [block for block in curve_blocks(report.rounds) if isinstance(block, Table)] if report.rounds else []
    banner = partial_warning(report)
    drawn = list(outcome_blocks(report.outcomes)) if report.outcomes else []
    rest = [block for block in summary if block not in (*judged, *curve, *no_score_yet(report), *banner, *drawn)]
    own = {report.subject: report}
    trials = f", {len(report.trials)} trials" if len(report.trials) > 1 else ""
    tables: list[Block] = [Heading("Scores"), *(block for block in rest if isinstance(block, Table))]
    alerts = [block for block in rest if isinstance(block, Verbatim) or block in paragraphs([block], "warning")]
    page = Page(
        title=f"{report.subject} on {report.dataset.title}",
        subtitle=f"{covered(report)}{trials}" + (f" · run {report.run.id}" if report.run else ""),
        opening=[*banner, _lead(report), *_scale(report), *alerts],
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
    interval, best = report.headline.interval, best_control(report)
    meaning = _against_control(mean, interval, *best) if best else ""
    if report.failed and report.failed.questions:
        meaning += f" It includes {count(report.failed.questions, 'failed question')}."
    judge = report.headline_judge
    measure = what_it_measures(report.headline.measure, judge.name if judge else None, report.questions)
    return Lead(score(mean), _with_interval(report.headline.title, interval), meaning, measure)


def _against_control(mean: float, interval: Interval | None, control: str, floor: float) -> str:
    if abs(mean - floor) < 0.0005:
        place = "level with"
    else:
        place = f"{score(abs(mean - floor))} {'above' if mean > floor else 'below'}"
    doubt = " The interval takes that control in." if interval and interval[0] <= floor <= interval[1] else ""
    return f"That is {place} {control}, the best control that never reads the conversation.{doubt}"


def _no_overall_mean(report: Report) -> Lead:
    if reason := why_no_headline(report):
        return Lead("No score yet", "", reason)
    if (answerable := report.answerable).mean is not None:
        label = f"F1 on {count(answerable.questions, 'answerable question')}"
        measure = what_it_measures("answerable", None, answerable.questions)
        return Lead(score(answerable.mean), _with_interval(label, report.intervals.get("answerable")), "", measure)
    lost = len(unmeasured(report))
    hint = "What is not measured never counts as zero. Finish the run with --resume."
    tasks = count(len(report.tasks), "question" if report.has_one_question_each else "conversation")
    return Lead("No score", f"{lost} of {tasks} not measured", hint)


def _with_interval(label: str, interval: Interval | None) -> str:
    return f"{label}, 95% interval {span(interval)}" if interval else label


def _scale(report: Report) -> list[Part]:
    if report.headline.value is not None:
        remark = "" if report.headline.is_judged else f"conversation mean {score(report.conversation_mean)}"
        own = score_bar(report.subject, report.headline.value, report.headline.interval, remark)
        return [between_controls([replace(own, strong=True)], report)]
    if report.question_micro_mean is not None:
        own = score_bar(report.subject, report.question_micro_mean, report.intervals.get("question_micro_mean"))
        return [between_controls([replace(own, strong=True)], report, NOT_THE_SCORE, report.controls_by_rule)]
    # Imported results often leave out the unanswerable questions, and then their controls do too.
    if report.answerable.mean is not None and report.answerable.questions == report.questions:
        own = score_bar(report.subject, report.answerable.mean, report.intervals.get("answerable"))
        measure = "F1 on the answerable questions"
        return [between_controls([replace(own, strong=True)], report, measure, report.controls_by_rule)]
    return []


def _categories(report: Report) -> list[Part]:
    groups, intervals = {**report.categories, "answerable": report.answerable}, report.intervals
    other = report.benchmark.unanswerable_category
    caption = _measure(report) + (f" Answerable is every category but {other}." if other else "")
    if (judge := report.headline_judge) and judge.accuracy is not None:
        groups, intervals, caption = judge.categories, judge.intervals, _measure(report)
    bars = [
        score_bar(name.replace("_", " "), group.mean, intervals.get(name), count(group.questions, "question"))
        for name, group in groups.items()
        if group.mean is not None
    ]
    return [Bars(bars, caption=caption.strip())] if bars else []


def _measure(report: Report) -> str:
    """What the bars show, where that could be either of two things."""
    if not report.headline.is_judged:
        return ""
    return f"{NOT_THE_SCORE}." if report.headline.value is None else f"The {report.headline.title}."


def _conversations(report: Report) -> list[Part]:
    by_rule = {name: task.reward for name, task in report.tasks.items()}
    bars = [
        Bar(sample_id_of(name), mean, "not measured" if mean is None else score(mean))
        for name, mean in (by_rule if report.headline.value is None else report.headline_by_task).items()
    ]
    return [Bars(bars, caption=_measure(report))] if len(bars) > 1 and not report.has_one_question_each else []


def _judges(report: Report) -> Bars:
    mean, group, noun = report.answerable.mean, "answerable", "answerable question"
    if report.headline.is_judged:
        mean, group, noun = report.question_micro_mean, "question_micro_mean", "question"
    f1 = score_bar("F1", mean, report.intervals.get(group), "on the same questions", "faint")
    return Bars([*(bar for judge in report.judges for bar in _judge_bars(judge, noun)), f1], SHARES)


def _judge_bars(judge: JudgeResult, noun: str) -> Iterator[Bar]:
    interval, remark = judge.intervals.get("accuracy"), f"accuracy on {count(judge.questions, noun)}"
    aside = "(unreliable)" if unreliability_of(judge) else percent_span(interval) if interval else ""
    yield Bar(judge.name, judge.accuracy, percent(judge.accuracy), interval, remark, aside, strong=True)
    if controls := judge.controls:
        rates = {"accepts wrong answers": controls.false_accept, "rejects right answers": controls.false_reject}
        for label, control in rates.items():
            yield Bar(label, control.rate, percent(control.rate), aside=f"of {control.answers:,}", ink="second")


def _rounds(rounds: Sequence[RoundPoint]) -> list[Part]:
    pools: dict[str, Ink] = {"train": "main", "dev": "second"}
    fields = {"judged accuracy": "accuracy"} if are_judged(rounds) else _MEANS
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
