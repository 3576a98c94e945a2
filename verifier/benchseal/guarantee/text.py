"""The guarantees in words, for the terminal, Markdown and the page."""

from collections.abc import Iterator, Sequence

from benchseal.guarantee.catalogue import GUARANTEES, RATES
from benchseal.guarantee.outcomes import Example, Outcome
from benchseal.guarantee.report import GuaranteeReport, tally
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table, Verbatim
from benchseal.reporting.figures import usage_line
from benchseal.reporting.findings import finding_blocks

_ORDER = ("broken", "kept", "not_tested")


def guarantee_blocks(report: GuaranteeReport) -> Iterator[Block]:
    yield Heading(f"Guarantees of {report.memory}: {tally(report)}")
    yield from finding_blocks(report.findings)
    yield overview(report)
    for name in report.named("broken"):
        for number, example in enumerate(examples_of(report.guarantees[name])):
            yield Paragraph(example.problem) if number else Heading(f"{name}: {example.problem}")
            yield Verbatim("\n".join(f"{place}. {step.text}" for place, step in enumerate(example.steps, 1)))
        yield Paragraph(f"Repeat it: {report.repeat_command(name)}", "quiet")
    for title, paragraphs in (("Not tested", list(not_tested(report))), ("Remarks", list(remarks(report)))):
        if paragraphs:
            yield Heading(title)
            yield from paragraphs
    yield Heading(conclusion(report))
    yield from footer(report)


def overview(report: GuaranteeReport) -> Table:
    rows = [
        [name, _status(report, name), _checks(report.guarantees[name]), GUARANTEES[name].meaning]
        for status in _ORDER
        for name in report.named(status)
    ]
    rows += [[name, _share(rate), "", f"A rate: {RATES[name].meaning}"] for name, rate in report.rates.items()]
    return Table(["guarantee", "result", "checks", "means"], rows)


def examples_of(outcome: Outcome) -> list[Example]:
    return [Example(problem=outcome.reason or "", steps=outcome.example), *outcome.other_examples]


def not_tested(report: GuaranteeReport) -> Iterator[Paragraph]:
    """Guarantees with the same reason share a line."""
    reasons: dict[tuple[str | None, bool], list[str]] = {}
    for name in report.named("not_tested"):
        outcome = report.guarantees[name]
        reasons.setdefault((outcome.reason, outcome.cut_short), []).append(name)
    for (reason, cut_short), names in reasons.items():
        yield Paragraph(f"{', '.join(names)}: {reason}", "warning" if cut_short else "plain")


def remarks(report: GuaranteeReport) -> Iterator[Paragraph]:
    for name, outcome in report.guarantees.items():
        yield from (Paragraph(f"{name}: {remark}") for remark in outcome.remarks)
    yield from (Paragraph(f"{name}: {remark}") for name, remark in report.rate_remarks.items())
    yield from map(Paragraph, report.notes)


def conclusion(report: GuaranteeReport) -> str:
    broken = report.named("broken")
    if unexpected := [name for name in broken if name not in report.allowed]:
        return f"Broken: {', '.join(unexpected)}."
    if not report.complete:
        return "The test is incomplete. Mend the cause, and run it again."
    if not report.holds:
        return "No guarantee could be tested, so nothing is shown."
    found = "Every broken guarantee is allowed." if broken else "No guarantee that was tested is broken."
    cut_short = [name for name, outcome in report.guarantees.items() if outcome.cut_short]
    return found + f" But the memory failed before these could be tested: {', '.join(cut_short)}." * bool(cut_short)


def footer(report: GuaranteeReport) -> Iterator[Paragraph]:
    if report.usage.requests:
        yield Paragraph(f"Models: {usage_line(report.usage)}.", "quiet")
    yield Paragraph(report.signature, "quiet")


def side_by_side(reports: Sequence[GuaranteeReport]) -> Iterator[Block]:
    """A column for each memory. Runs of the same memory are told apart by their ids."""
    memories = [report.memory for report in reports]
    names = memories if len(set(memories)) == len(reports) else [report.id for report in reports]
    rows = [
        [name, *(_status(report, name) if name in report.guarantees else "-" for report in reports)]
        for name in GUARANTEES
        if any(name in report.guarantees for report in reports)
    ]
    rows += [
        [f"{name} (a rate)", *(_share(report.rates[name]) if name in report.rates else "-" for report in reports)]
        for name in RATES
        if any(name in report.rates for report in reports)
    ]
    yield Heading("Guarantees")
    yield Table(["guarantee", *names], rows)
    for name, report in zip(names, reports, strict=True):
        yield from finding_blocks(report.findings, name)
        if not report.complete:
            yield Paragraph(f"{name}: The test is incomplete, as something outside the memory failed.", "warning")
    yield from (Paragraph(f"{name}: {each.signature}", "quiet") for name, each in zip(names, reports, strict=True))


def _status(report: GuaranteeReport, name: str) -> str:
    status = report.statuses()[name]
    return ("broken, allowed" if name in report.allowed else "BROKEN") if status == "broken" else status


def _checks(outcome: Outcome) -> str:
    if outcome.status == "not_tested":
        return ""
    return f"{outcome.violations:,} of {outcome.checks:,} failed" if outcome.violations else f"{outcome.checks:,}"


def _share(rate: float | None) -> str:
    return "not tested" if rate is None else f"{rate:.0%}"
