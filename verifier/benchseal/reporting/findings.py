"""Findings in words, the same for every command and page."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from benchseal.reporting.blocks import Block, Heading, Paragraph, Verbatim
from benchseal.scoring.findings import Finding


def finding_blocks(findings: Iterable[Finding], name: str = "") -> list[Paragraph]:
    """A line for each, to stand beside the score. Among several results, `name` says whose they are."""
    whose = f" ({name})" if name else ""
    return [Paragraph(f"{finding.code}{whose}: {finding.message}", "finding") for finding in findings]


def findings_by_result(findings: Mapping[str, Sequence[Finding]]) -> list[Paragraph]:
    """The lines for several results, by name. A finding that some of them share stands once."""
    names: dict[Finding, list[str]] = {}
    for name, own in findings.items():
        for finding in own:
            names.setdefault(Finding(code=finding.code, message=finding.message), []).append(name)
    return [line for finding, own in names.items() for line in finding_blocks([finding], ", ".join(own))]


def findings_cell(findings: Iterable[Finding]) -> str:
    return ", ".join(dict.fromkeys(finding.code for finding in findings)) or "none"


def evidence_blocks(findings: Iterable[Finding]) -> Iterator[Block]:
    """The first cases of each finding that has some."""
    for finding in findings:
        if finding.evidence:
            yield Heading(f"Evidence for {finding.code}")
            yield Verbatim("\n".join(finding.evidence))
