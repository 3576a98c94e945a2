"""The curve of a run with rounds, as a table."""

from collections.abc import Iterator, Sequence

from benchseal.base.words import dollars, score
from benchseal.reporting.blocks import Block, Paragraph, Table
from benchseal.scoring.report import Report, RoundPoint


def round_means(report: Report) -> list[tuple[str, str, str | None]]:
    """What a round states: each field of `Means`, its heading in the table, and its name in the plot if it is drawn."""
    if report.lead.id == "judge":
        return [("accuracy", "accuracy", report.lead.title), ("question_micro_mean", report.by_rule.unit, None)]
    return [
        ("question_micro_mean", "micro", "question-micro mean"),
        ("conversation_mean", "conversation", "conversation mean"),
    ]


def curve_blocks(report: Report) -> Iterator[Block]:
    """Nothing for a run without rounds."""
    if not (points := report.rounds):
        return
    pools = ("train", "dev") if any(point.dev for point in points) else ("train",)
    fields, headings, _ = zip(*round_means(report), strict=True)
    header = ("round", *(f"{pool} {heading}" for pool in pools for heading in headings), "failed", "cost")
    chosen = next((row for row, point in enumerate(points) if point.chosen), None)
    yield Table(header, [_row(point, pools, fields) for point in points], highlight=chosen)
    for failure in dict.fromkeys(point.failure for point in points if point.failure):
        rounds = [str(point.round) for point in points if point.failure == failure]
        yield Paragraph(f"Skipped round{'s' * (len(rounds) > 1)} {', '.join(rounds)}. {failure}", "warning")


def _row(point: RoundPoint, pools: Sequence[str], fields: Sequence[str]) -> list[str]:
    cells = [f"{point.round}{' (chosen)' if point.chosen else ''}"]
    for means in (getattr(point, pool) for pool in pools):
        cells += [score(means and getattr(means, field)) for field in fields]
    failed = f"{point.failed_questions:,}" if point.train else "-"
    return [*cells, failed, dollars(point.usage.cost_usd) if point.usage.requests else "-"]
