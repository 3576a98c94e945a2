"""What `compare` prints."""

from collections.abc import Iterator, Mapping, Sequence

from benchseal.base.words import count, score
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table
from benchseal.reporting.failures import failure_summary
from benchseal.reporting.figures import against_chance, chance, signed, signed_span, span
from benchseal.reporting.findings import findings_by_result
from benchseal.reporting.retrieval import share_warning
from benchseal.scoring.comparison import Change, Comparison, Difference
from benchseal.scoring.gates import Gate

_EXAMPLES = 5


def comparison_blocks(comparison: Comparison) -> Iterator[Block]:
    a, b = comparison.a, comparison.b
    yield Heading(f"{b.name} against {a.name}, on {comparison.measure}")
    findings = findings_by_result({f"A: {a.name}": a.findings, f"B: {b.name}": b.findings})
    if comparison.difference is None:
        yield Paragraph(f"Outage, not a regression: there is nothing to compare yet. {comparison.reason}", "warning")
        yield Paragraph("Mend the cause, finish the result with `run --resume` or `judge`, and compare again.")
        yield from findings
        return
    sides = ("A", a), ("B", b)
    rows = [(f"{n}: {side.name}", side.subject, score(side.mean), span(side.interval)) for n, side in sides]
    rows.append(("B minus A", "", signed(comparison.difference), signed_span(comparison.interval)))
    yield Table(("", "", "mean", "95% interval"), rows, highlight=2)
    yield from findings
    for side in (a, b):
        yield from failure_summary(side.name, side.failed, side.failure)
        yield from share_warning(side.large_share if comparison.on == "recall" else None, side.name)
    if comparison.p_value is not None:
        unit = "questions" if comparison.has_one_question_each else "conversations"
        flips = f"sign-flip test over {len(comparison.conversations)} {unit}"
        meaning = f"The difference is {against_chance(comparison.p_value)}."
        yield Paragraph(f"Two-sided {flips}: p-value {chance(comparison.p_value)}. {meaning}")
    yield from (Paragraph(note, "warning") for note in comparison.notes)
    if len(comparison.categories) > 1:
        yield _categories(comparison.categories)
    tied = comparison.questions - len(comparison.won) - len(comparison.lost)
    yield Paragraph(f"B won {_some(comparison.won)}.")
    yield Paragraph(f"B lost {_some(comparison.lost)}.")
    yield Paragraph(f"Tied on {count(tied, 'question')}.")
    yield Paragraph(f"Metric: {comparison.metric}", "quiet")
    if comparison.versions:
        yield Paragraph(f"Versions that differ from A to B: {', '.join(comparison.versions)}.", "warning")
    if comparison.fell_too_far:
        drop = f"fell by {-comparison.difference:.4f}, and --max-drop allows {comparison.max_drop:g}"
        yield Paragraph(f"Regression: {comparison.measure} {drop}.", "warning")
    elif comparison.max_drop is not None and not comparison.reason:
        yield Paragraph(f"Pass: {comparison.measure} did not fall by more than {comparison.max_drop:g}.")
    yield from (_gate(gate) for gate in comparison.gates if gate.outcome != "pass" or not comparison.reason)
    if comparison.reason:
        yield Paragraph(f"The gate cannot pass. {comparison.reason}", "warning")


def _gate(gate: Gate) -> Paragraph:
    if gate.outcome == "unknown":
        return Paragraph(f"Unknown, which does not pass: --max {gate.figure}={gate.limit}. {gate.reason}", "warning")
    before = "" if gate.a is None else f" and {_figure(gate.a)} in A"
    figures = f"{gate.figure} ({gate.title}) is {_figure(gate.b or 0)} in B{before}"
    limit = f"--max {gate.figure}={gate.limit} allows {_figure(gate.allowed or 0)}"
    return Paragraph(
        f"{gate.outcome.capitalize()}: {figures}; {limit}.", "plain" if gate.outcome == "pass" else "warning"
    )


def _figure(value: float) -> str:
    return f"{value:,.6f}".rstrip("0").rstrip(".")


def _categories(parts: Mapping[str, Difference]) -> Table:
    rows = [
        (name, f"{part.questions:,}", score(part.a), score(part.b), signed(part.difference), signed_span(part.interval))
        for name, part in parts.items()
    ]
    return Table(("category", "questions", "A", "B", "B minus A", "95% interval"), rows)


def _some(changes: Sequence[Change]) -> str:
    examples = ", ".join(change.question_id for change in changes[:_EXAMPLES])
    more = ", ... (--json lists them)" if len(changes) > _EXAMPLES else ""
    return count(len(changes), "question") + (f": {examples}{more}" if changes else "")
