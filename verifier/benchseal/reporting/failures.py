"""Failed questions in words, for every page that shows a result."""

from collections.abc import Iterator, Mapping

from benchseal.base.words import count
from benchseal.reporting.blocks import Block, Paragraph, Verbatim
from benchseal.scoring.report import Cause, Failures

CAUSES: Mapping[Cause, str] = {
    "ingest": "never asked, as the ingest failed",
    "crashed": "lost when the harness failed",
    "left_out": "left out of the harness's answers",
    "too_long": "too long for the model",
    "filtered": "stopped by the content filter",
    "cut_off": "cut off at the limit on output tokens",
    "empty": "answered by the model with nothing",
}
_EXAMPLES = 3


def failed_blocks(failed: Failures | None) -> Iterator[Block]:
    """For a result's own page: the count, and some questions of each cause."""
    if not (failed and failed.questions):
        return
    causes = [
        f"{len(ids):,} {CAUSES[cause]} ({', '.join(ids[:_EXAMPLES])}{', ...' * (len(ids) > _EXAMPLES)})"
        for cause, ids in failed.by_cause.items()
    ]
    yield Paragraph(
        f"{count(failed.questions, 'question')} failed: {'; '.join(causes)}. "
        "Failed questions stay in every mean, and --json lists them all.",
        "warning",
    )


def failure_summary(name: str, failed: Failures | None, reason: str | None = None) -> Iterator[Block]:
    """For a result among others. An older report has only the `reason`."""
    if failed and failed.questions:
        causes = "; ".join(f"{len(ids):,} {CAUSES[cause]}" for cause, ids in failed.by_cause.items())
        summary = f"{name} has {count(failed.questions, 'failed question')}: {causes}."
    elif failed or reason:
        summary = f"{name} had a failure."
    else:
        return
    yield Paragraph(f"{summary} In the first task that failed: {first_line(reason)}" if reason else summary, "warning")


def first_line(reason: str | None) -> str:
    return (reason or "").partition("\n")[0]


def failed_cell(failed: Failures | None) -> str:
    return "-" if failed is None else f"{failed.questions:,}"


def reason_blocks(opening: str, reason: str) -> Iterator[Block]:
    """What follows a reason's first line is a traceback, which keeps its layout."""
    sentence, _, traceback = reason.partition("\n")
    yield Paragraph(f"{opening} {sentence}", "warning")
    if traceback.strip():
        yield Verbatim(traceback.strip("\n"))
