"""The curve of a run with rounds, as a table."""

from collections.abc import Iterator, Sequence

from benchseal.base.words import dollars, score
from benchseal.reporting.blocks import Block, Paragraph, Table
from benchseal.scoring.report import RoundPoint

_BY_RULE = {"micro": "question_micro_mean", "conversation": "conversation_mean"}


def are_judged(points: Sequence[RoundPoint]) -> bool:
    return any(point.train and point.train.accuracy is not None for point in points)


def curve_blocks(points: Sequence[RoundPoint], unit: str) -> Iterator[Block]:
    """`unit` is what the benchmark calls its score by rule."""
    pools = ("train", "dev") if any(point.dev for point in points) else ("train",)
    means = {"accuracy": "accuracy", unit: "question_micro_mean"} if are_judged(points) else _BY_RULE
    header = ("round", *(f"{pool} {mean}" for pool in pools for mean in means), "failed", "cost")
    chosen = next((row for row, point in enumerate(points) if point.chosen), None)
    yield Table(header, [_row(point, pools, list(means.values())) for point in points], highlight=chosen)
    for failure in dict.fromkeys(point.failure for point in points if point.failure):
        rounds = [str(point.round) for point in points if point.failure == failure]
        yield Paragraph(f"Skipped round{'s' * (len(rounds) > 1)} {', '.join(rounds)}. {failure}", "warning")


def _row(point: RoundPoint, pools: Sequence[str], fields: Sequence[str]) -> list[str]:
    cells = [f"{point.round}{' (chosen)' if point.chosen else ''}"]
    for means in (getattr(point, pool) for pool in pools):
        cells += [score(means and getattr(means, field)) for field in fields]
    failed = f"{point.failed_questions:,}" if point.train else "-"
    return [*cells, failed, dollars(point.usage.cost_usd) if point.usage.requests else "-"]
