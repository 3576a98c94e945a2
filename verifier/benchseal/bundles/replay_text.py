"""What `replay` prints."""

from collections.abc import Iterator

from benchseal.base.words import count, score, shorten
from benchseal.bundles.levels import LEVELS, stated_in_words
from benchseal.bundles.outcomes import Replayed, Reproduced, Rerun
from benchseal.bundles.text import change_blocks
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table, Verbatim
from benchseal.reporting.failures import failure_summary
from benchseal.reporting.figures import signed, signed_span, usage_line
from benchseal.reporting.findings import finding_blocks

_DIFFERENCES_SHOWN = 10


def replay_blocks(replayed: Replayed) -> Iterator[Block]:
    yield Heading(f"{replayed.subject}: {replayed.outcome}")
    same = replayed.questions - len(replayed.differences)
    yield Paragraph(
        f"{same:,} of {count(replayed.questions, 'answer')} came out the same, from "
        f"{count(replayed.calls_replayed, 'recorded call')}. Sandbox: {replayed.sandbox}."
    )
    if replayed.reason:
        yield Paragraph(f"The harness is not replayable. {replayed.reason} Try --reproduce.", "warning")
    if replayed.missed_request:
        cause = "" if replayed.reason else " The harness, a setting or a prompt is not what made the recorded calls."
        yield Paragraph(f"Not on record: {count(replayed.calls_missed, 'request')}, such as this.{cause}", "warning")
        yield Verbatim(replayed.missed_request)
    if replayed.prompt_diff:
        yield Paragraph("The prompt that the run used is not the harness's own file. --set has that effect too.")
        yield Verbatim(shorten(replayed.prompt_diff, 4000))
    if shown := replayed.differences[:_DIFFERENCES_SHOWN]:
        rows = [(d.question_id, str(d.trial), d.part, shorten(d.stored, 120), shorten(d.replayed, 120)) for d in shown]
        yield Table(("question", "trial", "part", "in the bundle", "replayed"), rows)
    if len(replayed.differences) > len(shown):
        yield Paragraph(f"And {len(replayed.differences) - len(shown):,} more, which --json lists.")
    yield from _standing(replayed)


def reproduction_blocks(reproduced: Reproduced) -> Iterator[Block]:
    yield Heading(f"{reproduced.subject}: {reproduced.outcome}")
    yield Paragraph(f"The sample: {count(reproduced.questions, 'question')}, seed {reproduced.seed}.")
    rows = [
        (name, score(one.stored_mean), score(one.live_mean), signed(one.difference), signed_span(one.interval))
        for name, one in (("score", reproduced), ("turn recall", reproduced.recall))
        if one
    ]
    yield Table(("measure", "in the bundle", "live", "difference", "95% interval"), rows)
    if reproduced.outcome == "differs":
        yield Paragraph(
            "An interval leaves out 0. Where replies vary, chance does that to one honest result in twenty: "
            "try another --seed, or a larger --sample.",
            "warning",
        )
    if reproduced.usage.requests:
        yield Paragraph(f"Model use: {usage_line(reproduced.usage)}.")
    yield from _standing(reproduced)


def _standing(rerun: Rerun) -> Iterator[Block]:
    yield from change_blocks(rerun.changes)
    yield from failure_summary("The bundle", rerun.failed)
    yield from (Paragraph(note, "warning") for note in rerun.notes)
    if rerun.level:
        yield Paragraph(LEVELS[rerun.level])
        yield Paragraph(stated_in_words(rerun.stated), "warning")
    if rerun.headline.value is None:
        yield Paragraph("The bundle has no score, as no judge has read its answers.", "quiet")
    else:
        yield Paragraph(f"The bundle scores {score(rerun.headline.value)} by {rerun.metric}.", "quiet")
    yield from finding_blocks(rerun.findings)
