"""What a report says, in order. The terminal gets the summary, and report.md the details too."""

from collections import defaultdict
from collections.abc import Iterator

from benchseal.base.words import count, percent, score
from benchseal.benchmarks.benchmark import ANSWERABLE
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table, Verbatim
from benchseal.reporting.failures import failed_blocks, reason_blocks
from benchseal.reporting.figures import percent_span, span, usage_line
from benchseal.reporting.judges import judge_blocks, judge_details
from benchseal.reporting.retrieval import retrieval_blocks, share_warning
from benchseal.reporting.rounds import curve_blocks
from benchseal.scoring.report import Means, MemoryFigures, Report, RunFacts

CONTROL_LABELS = {
    "noop": "noop: answers nothing",
    "refuse": "refuse: always declines",
    "blind": "blind: sees only the questions",
    "oracle": "oracle: gives the gold answers",
}


def summary_blocks(report: Report) -> Iterator[Block]:
    covered = f"{count(report.questions, 'question')} in {count(len(report.tasks), 'conversation')}"
    yield Heading(f"{report.subject} on {report.dataset.title}: {covered}")
    yield from _failures(report)
    if nothing_was_asked(report):
        yield Paragraph("No ingest succeeded, so no question was asked, and every score is 0.", "warning")
    else:
        yield from _scores(report)
    if report.usage.requests:
        yield Paragraph(f"Model use: {usage_line(report.usage)}.")
    yield from (Paragraph(note, "warning") for note in report.notes)
    if not report.held_out_split and report.side is None:
        yield Paragraph(not_held_out(report.dataset.title, report.declares_held_out))
    yield Paragraph(f"Metric: {report.metric}", "quiet")
    yield Paragraph(f"Signature: {report.signature}", "quiet")


def nothing_was_asked(report: Report) -> bool:
    return bool(report.complete and report.failed and report.failed.nothing_asked)


def not_held_out(title: str, declares_held_out: bool) -> str:
    state = "has a held-out split, but this is not a run on it" if declares_held_out else "has no held-out split"
    return f"{title[:1].upper()}{title[1:]} {state}: a system may have been tuned on these questions."


def _scores(report: Report) -> Iterator[Block]:
    yield from failed_blocks(report.failed)
    if (headline := report.headline).is_judged:
        interval = f", 95% interval {span(headline.interval)}" if headline.interval else ""
        yield Paragraph(f"{headline.title.capitalize()}: {score(headline.value)}{interval}.")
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


def caveat_blocks(report: Report) -> Iterator[Block]:
    """The second opinions on a score: its other trials, the cross-check, the errata and the judges."""
    if spread := report.spread:
        yield Paragraph(
            f"Over {len(report.trials)} trials: {score(spread.lowest)} to {score(spread.highest)}, "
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
    yield Heading("Conversations")
    rows = [
        (name, task.status, score(task.reward), (task.reason or "").partition("\n")[0])
        for name, task in report.tasks.items()
    ]
    yield Table(("task", "status", "reward", "remark"), rows)
    if report.spread:
        yield Heading("Trials")
        trials = [
            (str(n), score(t.question_micro_mean), score(t.conversation_mean)) for n, t in enumerate(report.trials, 1)
        ]
        yield Table(("trial", "question-micro mean", "conversation mean"), trials)
    yield from judge_details(report)
    if report.retrieval:
        yield from retrieval_blocks(report.retrieval)
    if report.run:
        yield from _recipe(report.run)


def _failures(report: Report) -> Iterator[Block]:
    tasks_by_cause = defaultdict(list)
    for name, task in report.tasks.items():
        if task.reason:
            tasks_by_cause[task.status, task.reason].append(name)
    for position, ((status, reason), names) in enumerate(tasks_by_cause.items()):
        which = ", ".join(names) if len(names) <= 3 else count(len(names), "task")
        blocks = reason_blocks(f"{which} {'not measured' if status == 'unmeasured' else 'scored as written'}.", reason)
        yield from (
            block for block in blocks if isinstance(block, Paragraph) or not position
        )  # one traceback is enough
    if report.run and any(status == "measured" for status, _ in tasks_by_cause):
        yield Paragraph("All that the harness printed is in the run's folder, as attempts/TASK/TRIAL/log.txt.", "quiet")


def _between_controls(report: Report) -> Table:
    own = Means(question_micro_mean=report.question_micro_mean, conversation_mean=report.conversation_mean)
    entries = [(CONTROL_LABELS.get(name, name), means) for name, means in report.controls.items()]
    position = sum((means.question_micro_mean or 0) <= (own.question_micro_mean or 0) for _, means in entries[:-1])
    entries.insert(position, (report.subject, own))
    rows = [(name, score(means.question_micro_mean), score(means.conversation_mean)) for name, means in entries]
    overall = report.intervals.get("question_micro_mean"), report.intervals.get("conversation_mean")
    if all(overall):
        rows.insert(position + 1, ("  95% interval", span(overall[0]), span(overall[1])))
    return Table(("", "question-micro mean", "conversation mean"), rows, highlight=position)


def _categories(report: Report) -> Iterator[Block]:
    rows = [
        (report.benchmark.label(name), f"{group.questions:,}", score(group.mean), span(report.intervals.get(name)))
        for name, group in (*report.categories.items(), (ANSWERABLE, report.answerable))
    ]
    yield Table(("category", "questions", "mean", "95% interval"), rows)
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
        yield Paragraph(f"Memory: {'; '.join(figures)}.")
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
