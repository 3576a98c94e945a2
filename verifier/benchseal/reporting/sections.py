"""What a report says, in order. The terminal gets the summary, and report.md the details too."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from benchseal.base.words import capitalized, count, percent, score
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table, Verbatim
from benchseal.reporting.failures import failed_blocks, first_line, reason_blocks
from benchseal.reporting.figures import own_figures, percent_span, span, usage_line
from benchseal.reporting.findings import evidence_blocks, finding_blocks
from benchseal.reporting.judges import judge_blocks, judge_details
from benchseal.reporting.retrieval import retrieval_blocks, share_warning
from benchseal.reporting.rounds import curve_blocks
from benchseal.reporting.why import environment_blocks, gateway_blocks, outcome_blocks
from benchseal.scoring.report import MemoryFigures, Report, RunFacts
from benchseal.scoring.scores import Score
from benchseal.scoring.tables import Figure

CONTROL_LABELS = {
    "noop": "noop: answers nothing",
    "refuse": "refuse: always declines",
    "blind": "blind: sees only the questions",
    "oracle": "oracle: gives the gold answers",
}

_MOST_REASONS = 5


def summary_blocks(report: Report, path: str | None = "RUN") -> Iterator[Block]:
    """`path` is what a suggested command calls the result. With None, no judge is suggested."""
    yield Heading(f"{report.subject} on {report.dataset.title}: {covered(report)}")
    yield from _failures(report)
    if nothing_was_asked(report):
        yield Paragraph("No ingest succeeded, so no question was asked, and every score is 0.", "warning")
        yield from finding_blocks(report.findings)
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


def no_score_yet(report: Report, path: str = "RUN") -> list[Paragraph]:
    opening = "Only the file's own verdicts score it so far." if report.own_verdicts else "No score yet."
    return [Paragraph(f"{opening} {reason}", "warning")] if (reason := report.lead.waits_for_judge(path)) else []


def main_scores(report: Report) -> list[Score]:
    """The lead and the score by rule, as far as they have a mean. Charts show the first."""
    scores = {each.id: each for each in (report.lead, report.by_rule) if each.overall.mean is not None}
    return list(scores.values()) or [report.by_rule]


def nothing_was_asked(report: Report) -> bool:
    return bool(report.complete and report.failed and report.failed.nothing_asked)


def not_held_out(title: str, declares_held_out: bool) -> str:
    state = "has a held-out split, but this is not a run on it" if declares_held_out else "has no held-out split"
    return f"{capitalized(title)} {state}: a system may have been tuned on these questions."


def _scores(report: Report, path: str | None) -> Iterator[Block]:
    yield from failed_blocks(report.failed)
    yield from no_score_yet(report, path) if path else ()
    scores = main_scores(report)
    yield from (Paragraph(f"Judged by {each.judge.name}.") for each in scores if each.judge)
    yield _between_controls(report, [*scores, *by_conversation(report)])
    yield from finding_blocks(report.findings)
    if scores[0].overall.mean is not None:
        yield from _categories(report, scores)
    yield from caveat_blocks(report)
    yield from curve_blocks(report)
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
        yield Paragraph(
            f"Over {len(report.trials)} trials, {report.by_rule.unit} ran from {score(spread.lowest)} to "
            f"{score(spread.highest)}, with a standard deviation of {score(spread.standard_deviation)}."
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
    yield from evidence_blocks(report.findings)
    yield from _conversations(report)
    if report.spread:
        yield Heading("Trials")
        trials = [
            (str(n), score(t.question_micro_mean), score(t.conversation_mean)) for n, t in enumerate(report.trials, 1)
        ]
        yield Table(("trial", report.by_rule.title, "conversation mean"), trials)
    yield from judge_details(report)
    if report.retrieval:
        yield from retrieval_blocks(report.retrieval)
    if report.run:
        yield from _recipe(report.run)
    if report.environment:
        yield from environment_blocks(report.environment)


def _conversations(report: Report) -> Iterator[Block]:
    """A row for each. Where each has one question, only those that went wrong."""
    columns = {each.title: each.by_task for each in main_scores(report)}
    rows = [
        (name, task.status, *(score(means.get(name)) for means in columns.values()), first_line(task.reason))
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
        yield from islice(blocks, 1) if position else blocks  # one traceback is enough
    if more := sum(map(len, list(tasks_by_cause.values())[_MOST_REASONS:])):
        yield Paragraph(f"{count(more, 'more task')} went wrong in other ways, which report.md lists.", "warning")
    if report.run and any(status == "measured" for status, _ in tasks_by_cause):
        log = "All that the harness printed is in the run's folder, as attempts/TASK/TRIAL/log.txt."
        yield Paragraph(log if report.debug else f"{log} To step through it, run again with --debug.", "quiet")


def by_conversation(report: Report) -> list[Score]:
    """The lead's second mean, in which every conversation counts alike. Only a score by rule has one."""
    if (lead := report.lead).id != report.by_rule.id:
        return []
    interval = report.intervals.get("conversation_mean")
    overall = Figure(questions=report.questions, mean=report.conversation_mean, interval=interval)
    controls = {name: means.conversation_mean for name, means in report.controls.items()}
    return [replace(lead, title="conversation mean", overall=overall, controls=controls)]


def _between_controls(report: Report, scores: Sequence[Score]) -> Table:
    first = scores[0]
    names = sorted(first.controls, key=lambda name: (name == "oracle", first.controls[name] or 0))
    rows = [(CONTROL_LABELS.get(name, name), *(score(each.controls[name]) for each in scores)) for name in names]
    position = sum((first.controls[name] or 0) <= (first.overall.mean or 0) for name in names[:-1])
    rows.insert(position, (report.subject, *(score(each.overall.mean) for each in scores)))
    if all(each.overall.interval for each in scores):
        rows.insert(position + 1, ("  95% interval", *(span(each.overall.interval) for each in scores)))
    return Table(("", *(each.title for each in scores)), rows, highlight=position)


def _categories(report: Report, scores: Sequence[Score]) -> Iterator[Block]:
    first, *others = scores
    rows = [
        (
            report.benchmark.label(name),
            f"{figure.questions:,}",
            score(figure.mean),
            span(figure.interval),
            *(score(other.categories[name].mean) for other in others),
        )
        for name, figure in first.categories.items()
    ]
    title = first.title if first.judge else first.unit
    yield Table(("category", "questions", title, "95% interval", *(other.unit for other in others)), rows)
    if figures := own_figures(report.by_rule.figures):
        yield Paragraph(f"The benchmark's own figures: {'; '.join(figures)}.")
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
