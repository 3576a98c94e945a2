"""What `--dry-run` prints."""

from collections.abc import Iterator

from benchseal.reporting.blocks import Block, Heading, Paragraph, count, dollars
from benchseal.reporting.figures import usage_line
from benchseal.running.estimate import Estimate


def estimate_blocks(estimate: Estimate) -> Iterator[Block]:
    yield Heading(
        f"Dry run: {count(estimate.questions, 'question')}, {count(estimate.trials, 'trial')}. No call was made."
    )
    if estimate.usage.requests:
        yield Paragraph(f"Estimate: {usage_line(estimate.usage)}.")
        if 0 < estimate.judge_usage.requests < estimate.usage.requests:
            yield Paragraph(f"Of that, for judges: {usage_line(estimate.judge_usage)}.")
        yield Paragraph(f"If the provider caches nothing, the cost is {dollars(estimate.uncached_cost_usd)}.")
    yield from (Paragraph(note, "quiet") for note in estimate.notes)
