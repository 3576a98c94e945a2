"""Where a judge of ours disagrees with a file's own verdicts."""

from collections.abc import Iterator, Sequence

from benchseal.base.words import percent
from benchseal.imported.audit.cases import quote
from benchseal.imported.report import ImportedReport, Overturned
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table
from benchseal.reporting.figures import percent_span
from benchseal.reporting.overturned import Gap
from benchseal.scoring.judged import JudgeResult
from benchseal.scoring.tables import question_id
from benchseal.scoring.verdict import Verdict

_MOST_SHOWN = 20


def with_overturned(report: ImportedReport, verdicts: Sequence[Verdict]) -> ImportedReport:
    given = {question_id(v.task_id, q.index): (v.task_id, q) for v in verdicts for q in v.questions}
    overturned = tuple(
        Overturned(
            question_id=name,
            judge=judge.name,
            own_verdict=report.own_verdicts[task_id][str(marked.index)],
            verdict=judge.scores[task_id][str(marked.index)],
            gold=marked.gold,
            answer=marked.answer,
        )
        for judge in report.judges
        if (gap := Gap.between(report, judge))
        for name in (*gap.now_wrong, *gap.now_right)
        for task_id, marked in [given[name]]
    )
    return report.model_copy(update={"overturned": overturned})


def overturned_blocks(report: ImportedReport) -> Iterator[Block]:
    for judge in report.judges:
        if not (gap := Gap.between(report, judge)):
            continue
        yield Heading(f"{judge.name} against the file's own verdicts")
        yield Paragraph(gap.in_words() + _against_claim(report, judge))
        rows = [
            (case.question_id, "right" if case.verdict > 0.5 else "wrong", quote(case.gold), quote(case.answer))
            for case in report.overturned
            if case.judge == judge.name
        ]
        if rows:
            yield Table(("question", "now", "gold", "answer"), rows[:_MOST_SHOWN])
        if len(rows) > _MOST_SHOWN:
            yield Paragraph(f"And {len(rows) - _MOST_SHOWN:,} more, which --json lists under `overturned`.")


def _against_claim(report: ImportedReport, judge: JudgeResult) -> str:
    claimed, interval = report.claimed, judge.intervals.get("accuracy")
    stated = claimed.stored_accuracy if report.benchmark.is_judged else claimed.stored_answerable_accuracy
    if stated is None or interval is None:
        return ""
    place = "above" if stated > interval[1] else "below" if stated < interval[0] else "within"
    return f" The whole file's {percent(stated)} is {place} the judge's 95% interval, {percent_span(interval)}."
