"""Where a judge of ours disagrees with a file's own verdicts."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from benchseal.base.words import count, percent
from benchseal.imported.audit.cases import quote
from benchseal.imported.report import ImportedReport, Overturned
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table
from benchseal.reporting.figures import percent_span
from benchseal.scoring.judged import JudgeResult
from benchseal.scoring.tables import question_id
from benchseal.scoring.verdict import Verdict

_MOST_SHOWN = 20


def with_overturned(report: ImportedReport, verdicts: Sequence[Verdict]) -> ImportedReport:
    given = {(verdict.task_id, str(q.index)): q for verdict in verdicts for q in verdict.questions}
    overturned = tuple(
        Overturned(
            question_id=question_id(task_id, int(index)),
            judge=judge.name,
            own_verdict=own,
            verdict=ours,
            gold=given[task_id, index].gold,
            answer=given[task_id, index].answer,
        )
        for judge in report.judges
        for task_id, index, own, ours in _both(report, judge)
        if (own > 0.5) != (ours > 0.5)
    )
    return report.model_copy(update={"overturned": overturned})


def overturned_blocks(report: ImportedReport) -> Iterator[Block]:
    for judge in report.judges:
        if not (both := list(_both(report, judge))):
            continue
        cases = [case for case in report.overturned if case.judge == judge.name]
        failed = sum(case.own_verdict > case.verdict for case in cases)
        yield Heading(f"{judge.name} against the file's own verdicts")
        yield Paragraph(
            f"On the same {count(len(both), 'answer')}, the file gives {percent(fmean(own for *_, own, _ in both))} "
            f"and the judge {percent(fmean(ours for *_, ours in both))}. The judge fails {failed:,} that the file "
            f"passes, and passes {len(cases) - failed:,} that it fails.{_against_claim(report, judge)}"
        )
        rows = [
            (case.question_id, "right" if case.verdict > 0.5 else "wrong", quote(case.gold), quote(case.answer))
            for case in cases
        ]
        if rows:
            yield Table(("question", "now", "gold", "answer"), rows[:_MOST_SHOWN])
        if len(rows) > _MOST_SHOWN:
            yield Paragraph(f"And {len(rows) - _MOST_SHOWN:,} more, which --json lists under `overturned`.")


def _both(report: ImportedReport, judge: JudgeResult) -> Iterator[tuple[str, str, float, float]]:
    for task_id, scores in judge.scores.items():
        own = report.own_verdicts.get(task_id, {})
        yield from ((task_id, index, own[index], ours) for index, ours in scores.items() if index in own)


def _against_claim(report: ImportedReport, judge: JudgeResult) -> str:
    claimed, interval = report.claimed, judge.intervals.get("accuracy")
    stated = claimed.stored_accuracy if report.benchmark.is_judged else claimed.stored_answerable_accuracy
    if stated is None or interval is None:
        return ""
    place = "above" if stated > interval[1] else "below" if stated < interval[0] else "within"
    return f" The whole file's {percent(stated)} is {place} the judge's 95% interval, {percent_span(interval)}."
