"""report.html of the guarantees, which draws each example as a time line with a column for each user."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchseal.guarantee import text
from benchseal.guarantee.outcomes import Example
from benchseal.guarantee.report import GuaranteeReport, tally
from benchseal.guarantee.steps import name_of
from benchseal.reporting.blocks import Paragraph, Verbatim
from benchseal.reporting.findings import finding_blocks
from benchseal.reporting.html.page import Custom, Lead, Page, Part, Section, render

_TEMPLATE, _STYLE = Path(__file__).with_name("time_line.html"), Path(__file__).with_name("time_line.css")


@dataclass(frozen=True)
class TimeLine:
    example: Example
    users: dict[str, str]  # each with its column's heading


def guarantee_page(report: GuaranteeReport) -> str:
    figure, _, rest = tally(report).partition(", ")
    lead = Lead(figure, rest, text.conclusion(report), "A seeded script wrote invented facts and asked for them.")
    return render(
        Page(
            f"Guarantees of {report.memory}",
            [lead, *finding_blocks(report.findings), text.overview(report)],
            subtitle=f"{report.id}, seed {report.seed}",
            sections=[
                *(Section(name, list(_broken(report, name))) for name in report.named("broken")),
                Section("Not tested", list(text.not_tested(report))),
                Section("Remarks", list(text.remarks(report))),
            ],
            footer=list(text.footer(report)),
        )
    )


def _broken(report: GuaranteeReport, name: str) -> Iterator[Part]:
    for example in text.examples_of(report.guarantees[name]):
        users = {step.user: name_of(step.user) for step in example.steps if step.user}
        yield Custom(_TEMPLATE, TimeLine(example, users), _STYLE)
    yield Paragraph("This command repeats it:", "quiet")
    yield Verbatim(report.repeat_command(name))
