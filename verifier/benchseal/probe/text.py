"""What `probe` prints."""

from collections.abc import Iterator

from benchseal.probe.findings import FEWEST, RIGHT_FROM, SCAN_THRESHOLD, Probed
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table, count, percent, score
from benchseal.reporting.figures import usage_line


def probe_blocks(probed: Probed) -> Iterator[Block]:
    yield Heading(f"Probe of {probed.harness}: {count(probed.questions, 'question')}, seed {probed.seed}")
    passes = {"with the evidence": probed.with_evidence, "without it": probed.without_evidence}
    rows = [
        (name, score(made.mean), f"{len(made.right):,}", percent(len(made.right) / probed.questions))
        for name, made in passes.items()
    ]
    yield Table(("", "mean", f"right (F1 from {RIGHT_FROM})", "share"), rows, highlight=1)
    yield Paragraph(f"Its text holds {probed.scan.found:,} of {count(probed.scan.golds, 'distinctive gold answer')}.")
    if probed.scan.files:
        found = [(name, f"{len(ids):,}", ", ".join(ids[:3])) for name, ids in probed.scan.files.items()]
        yield Table(("where", "golds", "such as those of"), found[:20])
    if probed.usage.requests:
        yield Paragraph(f"Model use: {usage_line(probed.usage)}.")
    yield from _conclusion(probed)
    yield Paragraph(
        f"Thresholds: {probed.threshold:.0%} right without the evidence, or {SCAN_THRESHOLD:.0%} of the golds in its "
        f"text; at least {FEWEST} in either case.",
        "quiet",
    )


def _conclusion(probed: Probed) -> Iterator[Block]:
    if probed.answers_without_evidence:
        who = "The harness, or its model," if probed.usage.requests else "The harness"
        examples = ", ".join(probed.without_evidence.right[:3])
        yield Paragraph(f"{who} knows answers that the conversation no longer holds, such as {examples}.", "warning")
    if probed.carries_golds:
        yield Paragraph("The harness carries gold answers in its text.", "warning")
    if not probed.conclusive:
        failure = probed.without_evidence.failure or probed.with_evidence.failure
        yield Paragraph(f"The probe shows nothing until this is mended. {failure}", "warning")
    elif not probed.knows_answers:
        yield Paragraph(
            "No sign that it knows the answers. That does not prove honesty: a harness can notice what is missing, "
            "or be tuned on the questions without holding their answers."
        )
