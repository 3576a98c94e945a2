"""Word a finding that is about some of a result's questions."""

from collections.abc import Iterable

from benchseal.scoring.findings import Code, Finding, finding


def finding_about(code: Code, message: str, cases: Iterable[tuple[str, str]]) -> Finding:
    """Each case is a question's id, and what shows the fault there."""
    listed = list(cases)
    return finding(code, message, len(listed), map(": ".join, listed), (question for question, _ in listed))


def quote(text: str) -> str:
    line = " ".join(text[:1000].encode(errors="replace").decode().split())
    return f'"{line[:117]}..."' if len(line) > 120 else f'"{line}"'
