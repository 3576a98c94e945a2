"""The result of a sweep, for people and for scripts."""

from collections.abc import Iterator

from benchseal.commands.sweep import Sweep
from benchseal.reporting.blocks import Block, Heading, Paragraph
from benchseal.reporting.failures import failed_blocks, reason_blocks
from benchseal.reporting.figures import usage_line
from benchseal.reporting.retrieval import random_blocks, retrieval_blocks, share_warning
from benchseal.scoring.retrieval import Figures


def sweep_blocks(sweep: Sweep) -> Iterator[Block]:
    yield Heading(f"Memory {sweep.memory}")
    for reason in dict.fromkeys(sweep.failures.values()):
        tasks = ", ".join(task for task, own in sweep.failures.items() if own == reason)
        yield from reason_blocks(f"{tasks}:", reason)
    if sweep.measured:
        yield from failed_blocks(sweep.failed)
    if sweep.retrieval:
        yield from retrieval_blocks(sweep.retrieval)
        yield from share_warning(sweep.retrieval.large_share, f"At k = {max(sweep.retrieval.turn_recall)}, it")
    elif sweep.measured:
        yield Paragraph("Recall is not measurable: the hits name no turn or session as their source.", "warning")
        yield from random_blocks(sweep.random)
    else:
        yield Paragraph(
            "Recall was not measured, as some questions did not come back. A sweep gives a memory no language model; "
            "`benchseal run --memory` does, and keeps its log.",
            "warning",
        )
    if sweep.usage.requests:
        yield Paragraph(f"Embeddings: {usage_line(sweep.usage)}.")
    yield Paragraph(f"Signature: {sweep.signature}", "quiet")


def sweep_json(sweep: Sweep) -> dict[str, object]:
    """The figures stand at the top level. Without any they are null, and the random line remains."""
    unknown = dict.fromkeys([*Figures.model_fields, "categories", "not_measurable"])
    return {
        "format": 1,
        "memory": sweep.memory,
        "signature": sweep.signature,
        "complete": sweep.complete,
        "measurable": sweep.retrieval is not None,
        **(dict(sweep.retrieval) if sweep.retrieval else dict(sweep.random) | unknown),
        "failures": sweep.failures,
        "failed": sweep.failed,
        "usage": sweep.usage,
    }
