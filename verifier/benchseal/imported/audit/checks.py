"""The checks that any result gets, whoever made it."""

from collections.abc import Sequence
from typing import TypeVar

from benchseal.datasets.selection import Selection
from benchseal.imported.audit.answers import audit_answers
from benchseal.imported.audit.verdicts import above_ceiling, contradictions
from benchseal.scoring.report import Report
from benchseal.scoring.verdict import Verdict

R = TypeVar("R", bound=Report)


def audited(selection: Selection, verdicts: Sequence[Verdict], report: R) -> R:
    """The report with the findings about its answers and verdicts, in place of any that it had of those kinds."""
    found = [
        *contradictions(selection, verdicts, report).values(),
        *above_ceiling(selection, report),
        *audit_answers(selection, verdicts),
    ]
    codes = {finding.code for finding in found}
    kept = [finding for finding in report.findings if finding.code not in codes]
    return report.model_copy(update={"findings": (*kept, *found)})
