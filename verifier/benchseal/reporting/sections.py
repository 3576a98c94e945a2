"""What a report says, in order. The terminal gets the summary, and report.md the details too."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from benchseal.base.words import count, percent, score
from benchseal.benchmarks.benchmark import ANSWERABLE
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table, Verbatim
from benchseal.reporting.failures import failed_blocks, reason_blocks
from benchseal.reporting.figures import percent_span, span, usage_line
from benchseal.reporting.judges import judge_blocks, judge_details
from benchseal.reporting.retrieval import retrieval_blocks, share_warning
from benchseal.reporting.rounds import curve_blocks
from benchseal.reporting.why import environment_blocks, gateway_blocks, outcome_blocks
from benchseal.scoring.report import MemoryFigures, Report, RunFacts, unmeasured
from benchseal.scoring.uncertainty import Interval

CONTROL_LABELS = {
    "noop": "noop: answers nothing",
    "refuse": "refuse: always declines",
    "blind": "blind: sees only the questions",
    "oracle": "oracle: gives the gold answers",
}
NOT_THE_SCORE = "F1 (not the score)"

_MOST_REASONS = 5


def summary_blocks(report: Report, path: str = "RUN") -> Iterator[Block]:
    """`path` is what a suggested command calls the result. A file that may be published names none."""
    yield Heading(f"{report.subject} on {report.dataset.title}: {covered(report)}")
    yield from _failures(report)
    if nothing_was_asked(report):
        yield Paragraph("No ingest succeeded, so no question was asked, and every score is 0.", "warning")
    else:
        yield from _scores(report, path)
    if report.usage.requests:
        yield Paragraph(f"Model use: {usage_line(report.usage)}.")
    for model, usage in report.run.model_usage.items() if report.run else ():
        yield Paragraph(f"Of that, {model}: {usage_line(usage)}.")
    if report.gateway and (report.usage.requests or report.gateway.question_seconds):
        yield from gateway_blocks(report.gateway)
    yield from (Paragraph(note, "warning") for note in report.notes)
    if not report.held_out_split and report.side is None:
        yield Paragraph(not_held_out(report.dataset.title, report.declares_held_out))
    yield Paragraph(f"Metric: {report.metric}", "quiet")
    yield Paragraph(f"Signature: {report.signature}", "quiet")


def covered(report: Report) -> str:
    if report.has_one_question_each:
        return f"{count(report.questions, 'question')}, each with its own history"
    return f"{count(report.questions, 'question')} in {count(len(report.tasks), 'conversation')}"


def why_no_headline(report: Report, path: str = "RUN") -> str | None:
    """For a result that is measured, but waits for its judge."""
    if not report.headline.is_judged or report.headline.value is not None or unmeasured(report):
        return None
    if judge := report.headline_judge:
        return f"{judge.name} has not given every verdict. Finish it with `benchseal judge {path}`."
    return (
        "A judge scores this benchmark, and F1 only counts the words shared with the gold. "
        f"Add one with `benchseal judge {path} --judge-model MODEL`."
    )


def no_score_yet(report: Report, path: str = "RUN") -> list[Paragraph]:
    opening = "Only the file's own verdicts score it so far." if report.own_verdicts else "No score yet."
    return [Paragraph(f"{opening} {reason}", "warning")] if (reason := why_no_headline(report, path)) else []


def nothing_was_asked(report: Report) -> bool:
    return bool(report.complete and report.failed and report.failed.nothing_asked)


def not_held_out(title: str, declares_held_out: bool) -> str:
    state = "has a held-out split, but this is not a run on it" if declares_held_out else "has no held-out split"
    return f"{title[:1].upper()}{title[1:]} {state}: a system may have been tuned on these questions."


def _scores(report: Report, path: str) -> Iterator[Block]:
    yield from failed_blocks(report.failed)
    yield from no_score_yet(report, path)
    if (judge := report.headline_judge) and judge.accuracy is not None:
        yield Paragraph(f"Judged by {judge.name}.")
    yield _between_controls(report)
    if report.question_micro_mean is not None:
        yield from _categories(report)
    yield from caveat_blocks(report)
    if report.rounds:
        yield from curve_blocks(report.rounds)
    if report.memory:
        yield from _memory(report.memory)
    if retrieval := report.retrieval:
        k = max(retrieval.turn_recall)
        own, at_random = retrieval.turn_recall[k], retrieval.random.turn_recall[k]
        yield Paragraph(f"Turn recall at {k}: {percent(own)} (at random: {percent(at_random)}).")
        yield from share_warning(retrieval.large_share)
    if report.outcomes:
        yield from outcome_blocks(report.outcomes)


def caveat_blocks(report: Report) -> Iterator[Block]:
    """The second opinions on a score: its other trials, the cross-check, the errata and the judges."""
    if spread := report.spread:
        over = "F1 over" if report.headline.is_judged else "Over"
        yield Paragraph(
            f"{over} {len(report.trials)} trials: {score(spread.lowest)} to {score(spread.highest)}, "
            f"standard deviation {score(spread.standard_deviation)}."
        )
    if (checked := report.cross_check) and checked.questions:
        interval = f" (95% interval {percent_span(checked.interval)})" if checked.interval else ""
        yield Paragraph(
            f"Offline cross-check: {percent(checked.accuracy)} of {count(checked.questions, 'answer')} look right"
            f"{interval}. It is evidence, not the score."
        )
    if (errata := report.errata) and errata.answerable.mean is not None:
        overall = "" if errata.question_micro_mean is None else f"{score(errata.question_micro_mean)} overall, and "
        yield Paragraph(
            f"Without {count(errata.wrong_golds, 'gold answer')} that a public audit found wrong: {overall}"
            f"{score(errata.answerable.mean)} on {errata.answerable.questions:,} answerable."
        )
    yield from judge_blocks(report)


def detail_blocks(report: Report) -> Iterator[Block]:
    yield from _conversations(report)
    if report.spread:
        yield Heading("Trials")
        trials = [
            (str(n), score(t.question_micro_mean), score(t.conversation_mean)) for n, t in enumerate(report.trials, 1)
        ]
        yield Table(("trial", *_names_of_means(report)), trials)
    yield from judge_details(report)
    if report.retrieval:
        yield from retrieval_blocks(report.retrieval)
    if report.run:
        yield from _recipe(report.run)
    if report.environment:
        yield from environment_blocks(report.environment)


def _names_of_means(report: Report) -> tuple[str, str]:
    if report.headline.is_judged:
        return NOT_THE_SCORE, "F1 by conversation"
    return "question-micro mean", "conversation mean"


def _conversations(report: Report) -> Iterator[Block]:
    """Where each has one question, only those that went wrong."""
    by_rule = {name: task.reward for name, task in report.tasks.items()}
    columns = {"reward": by_rule}
    if report.headline.is_judged:
        columns = {report.headline.title: report.headline_by_task, NOT_THE_SCORE: by_rule}
    rows = [
        (name, task.status, *(score(means[name]) for means in columns.values()), (task.reason or "").partition("\n")[0])
        for name, task in report.tasks.items()
        if task.reason or not report.has_one_question_each
    ]
    if rows:
        yield Heading("Tasks that went wrong" if report.has_one_question_each else "Conversations")
        yield Table(("task", "status", *columns, "remark"), rows)


def _failures(report: Report) -> Iterator[Block]:
    tasks_by_cause = defaultdict(list)
    for name, task in report.tasks.items():
        if task.reason:
            tasks_by_cause[task.status, task.reason].append(name)
    for position, ((status, reason), names) in enumerate(list(tasks_by_cause.items())[:_MOST_REASONS]):
        which = ", ".join(names) if len(names) <= 3 else count(len(names), "task")
        blocks = reason_blocks(f"{which} {'not measured' if status == 'unmeasured' else 'scored as written'}.", reason)
        yield from (
            block for block in blocks if isinstance(block, Paragraph) or not position
        )  # one traceback is enough
    if more := sum(map(len, list(tasks_by_cause.values())[_MOST_REASONS:])):
        yield Paragraph(f"{count(more, 'more task')} went wrong in other ways, which report.md lists.", "warning")
    if report.run and any(status == "measured" for status, _ in tasks_by_cause):
        log = "All that the harness printed is in the run's folder, as attempts/TASK/TRIAL/log.txt."
        yield Paragraph(log if report.debug else f"{log} To step through it, run again with --debug.", "quiet")


class _Column(NamedTuple):
    title: str
    own: float | None
    interval: Interval | None
    controls: Mapping[str, float | None]


def _columns(report: Report) -> list[_Column]:
    headline, titles = report.headline, _names_of_means(report)
    interval = report.intervals.get("question_micro_mean")
    by_rule = _Column(titles[0], report.question_micro_mean, interval, report.controls_by_rule)
    if not headline.is_judged:
        controls = {name: means.conversation_mean for name, means in report.controls.items()}
        return [
            by_rule,
            _Column(titles[1], report.conversation_mean, report.intervals.get("conversation_mean"), controls),
        ]
    judged = _Column(headline.title, headline.value, headline.interval, report.headline_controls)
    return [by_rule] if headline.value is None else [judged, by_rule]


def _between_controls(report: Report) -> Table:
    first, *_ = columns = _columns(report)
    names = sorted(report.controls, key=lambda name: (name == "oracle", first.controls[name] or 0))
    rows = [(CONTROL_LABELS.get(name, name), *(score(column.controls[name]) for column in columns)) for name in names]
    position = sum((first.controls[name] or 0) <= (first.own or 0) for name in names[:-1])
    rows.insert(position, (report.subject, *(score(column.own) for column in columns)))
    if all(column.interval for column in columns):
        rows.insert(position + 1, ("  95% interval", *(span(column.interval) for column in columns)))
    return Table(("", *(column.title for column in columns)), rows, highlight=position)


def _category_table(report: Report) -> Table:
    label, judge = report.benchmark.label, report.headline_judge
    if judge and judge.accuracy is not None:
        judged = [
            (label(name), f"{g.questions:,}", score(g.mean), span(judge.intervals.get(name)), score(by_rule.mean))
            for (name, g), by_rule in zip(judge.categories.items(), report.categories.values(), strict=True)
        ]
        return Table(("category", "questions", report.headline.title, "95% interval", "F1"), judged)
    rows = [
        (label(name), f"{group.questions:,}", score(group.mean), span(report.intervals.get(name)))
        for name, group in (*report.categories.items(), (ANSWERABLE, report.answerable))
    ]
    return Table(("category", "questions", "F1" if report.headline.is_judged else "mean", "95% interval"), rows)


def _categories(report: Report) -> Iterator[Block]:
    yield _category_table(report)
    shares = [f"{percent(share)} of {kind}" for kind, share in report.declined if share is not None]
    length = report.answer_length
    words = f" Answers average {length.words:.1f} words, and golds {length.gold_words:.1f}." if length else ""
    yield Paragraph(f"Declined {' and '.join(shares)} questions.{words}")


def _memory(memory: MemoryFigures) -> Iterator[Block]:
    figures = []
    if memory.ingest_seconds is not None:
        figures.append(f"ingest took {memory.ingest_seconds:,.1f} s in all")
    if memory.recall_p50_seconds is not None and memory.recall_p95_seconds is not None:
        figures.append(
            f"recall p50 {memory.recall_p50_seconds * 1000:,.1f} ms, p95 {memory.recall_p95_seconds * 1000:,.1f} ms"
        )
    if memory.context_tokens is not None:
        figures.append(f"about {memory.context_tokens:,.0f} context tokens per question")
    if figures:
        yield Paragraph(f"Memory: {'; '.join(figures)}. Recall and context are the harness's own account.")
    for phase, usage in (("Ingest", memory.ingest_usage), ("Answering", memory.answer_usage)):
        if usage.requests:
            yield Paragraph(f"{phase}: {usage_line(usage)}.")


def _recipe(run: RunFacts) -> Iterator[Block]:
    if run.settings:
        yield Heading("Settings")
        yield Table(("setting", "value"), [(name, str(value)) for name, value in run.settings.items()])
    for name, prompt in run.prompts.items():
        yield Heading(f"Prompt: {name}")
        yield Paragraph(f"sha256 {prompt.sha256}", "quiet")
        yield Verbatim(prompt.text)
    if run.request:
        yield Heading("A request as the gateway saw it")
        yield Paragraph(f"From {run.request.task_id}; sha256 {run.request.sha256}", "quiet")
        yield Verbatim(run.request.text)
