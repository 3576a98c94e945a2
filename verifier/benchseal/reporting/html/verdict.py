"""The page of `verify --html`: whether a claim holds, why, what stays unproven, and the rows behind each finding."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from benchseal.base.words import count, shorten
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table, Verbatim
from benchseal.reporting.conclusion import Conclusion
from benchseal.reporting.findings import finding_blocks, findings_cell
from benchseal.reporting.html.answers import Answers, gold_in_words
from benchseal.reporting.html.explorer import explorer
from benchseal.reporting.html.page import Lead, Page, Part, Section
from benchseal.reporting.html.parts import all_scores, behind_findings, folds, paragraphs, side_by_side
from benchseal.reporting.sections import covered
from benchseal.scoring.findings import Finding
from benchseal.scoring.report import Report

_LEADS = {
    "holds": "It holds",
    "does not hold": "It does not hold",
    "cannot be verified": "It cannot be verified",
    "no claim": "Scored again",
}
_ROWS_SHOWN, _LETTERS_SHOWN = 10, 240


class Checked(NamedTuple):
    name: str
    conclusion: Conclusion
    report: Report
    summary: Sequence[Block]  # what the terminal shows after the conclusion
    answers: Answers | None  # None where nothing could be scored


def verdict_page(results: Sequence[Checked], guarantees: Sequence[Block]) -> Page:
    """`guarantees` is what the terminal shows about their tests, if there are any."""
    tested = Section("Guarantees", [block for block in guarantees if block != Heading("Guarantees")])
    footer = [Paragraph(f"{result.name}: {result.report.signature}", "quiet") for result in results]
    if len(results) == 1:
        (only,) = results
        subtitle = f"{only.report.dataset.title} · {covered(only.report)}"
        return Page(f"Verdict on {only.report.subject}", _opening(only), subtitle, [*_sections(only), tested], footer)
    rows = [(r.name, r.report.dataset.title, r.conclusion.outcome, findings_cell(r.report.findings)) for r in results]
    sections = []
    for result in results:
        # All the questions of many results would make a page too large to send on.
        suspect = {name for finding in result.report.findings for name in finding.questions}
        briefly = result._replace(answers=result.answers.only(suspect) if result.answers and suspect else None)
        sections.append(Section(result.name, _opening(result)))
        sections += [replace(section, listed=False) for section in _sections(briefly)]
    opening = [Table(("result", "dataset", "verdict", "findings"), rows)]
    return Page(f"Verdicts on {count(len(results), 'result')}", opening, sections=[*sections, tested], footer=footer)


def _opening(result: Checked) -> list[Part]:
    lead = Lead(_LEADS[result.conclusion.outcome], "", result.conclusion.statement)
    warnings = paragraphs(result.summary, "warning")
    return [lead, *finding_blocks(result.report.findings), *all_scores(result.report), *warnings]


def _sections(result: Checked) -> list[Section]:
    conclusion, findings, answers = result.conclusion, result.report.findings, result.answers
    questions: list[Part] = []
    if answers:
        questions = [Paragraph(answers.basis, "quiet"), explorer(answers, behind_findings(findings))]
    return [
        *side_by_side(
            Section("Why", [Paragraph(reason) for reason in conclusion.reasons]),
            Section("What stays unproven", [Paragraph(doubt) for doubt in conclusion.unproven]),
        ),
        Section("Evidence", [block for finding in findings for block in _evidence(finding, answers)]),
        Section("Questions", questions),
        Section("Details", folds([Heading("Figures"), *result.summary])),
    ]


def _evidence(finding: Finding, answers: Answers | None) -> Iterator[Part]:
    """The first cases, as the audit quotes them and as rows of the result."""
    rows = answers.only(set(finding.questions)).sheets[0].rows if answers else []
    if not (rows or finding.evidence):
        return
    yield Heading(finding.code)
    yield Paragraph(finding.message)
    if finding.evidence:
        yield Verbatim("\n".join(finding.evidence))
    if rows:
        cells = [
            (row.id, row.gold.question, gold_in_words(row.gold), row.marked.answer or "(empty)")
            for row in rows[:_ROWS_SHOWN]
            if row.marked
        ]
        shortened = [[shorten(cell, _LETTERS_SHOWN) for cell in line] for line in cells]
        yield Table(("id", "question", "gold", "answer"), shortened)
    if len(rows) > _ROWS_SHOWN:
        yield Paragraph(f"To see all {len(rows):,}, choose {finding.code} under Show in the questions below.", "quiet")
