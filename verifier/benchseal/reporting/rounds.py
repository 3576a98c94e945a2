"""The curve of a run with rounds, as a table."""

from collections.abc import Iterator, Sequence

from benchseal.base.words import dollars, score
from benchseal.reporting.blocks import Block, Paragraph, Table
from benchseal.scoring.report import RoundPoint


def curve_blocks(points: Sequence[RoundPoint]) -> Iterator[Block]:
    pools = ("train", "dev") if any(point.dev for point in points) else ("train",)
    header = ("round", *(f"{pool} {mean}" for pool in pools for mean in ("micro", "conversation")), "failed", "cost")
    chosen = next((row for row, point in enumerate(points) if point.chosen), None)
    yield Table(header, [_row(point, pools) for point in points], highlight=chosen)
    for failure in dict.fromkeys(point.failure for point in points if point.failure):
        rounds = [str(point.round) for point in points if point.failure == failure]
        yield Paragraph(f"Skipped round{'s' * (len(rounds) > 1)} {', '.join(rounds)}. {failure}", "warning")


def _row(point: RoundPoint, pools: Sequence[str]) -> list[str]:
    cells = [f"{point.round}{' (chosen)' if point.chosen else ''}"]
    for means in (getattr(point, pool) for pool in pools):
        cells += [score(means and means.question_micro_mean), score(means and means.conversation_mean)]
    failed = f"{point.failed_questions:,}" if point.train else "-"
    return [*cells, failed, dollars(point.usage.cost_usd) if point.usage.requests else "-"]
