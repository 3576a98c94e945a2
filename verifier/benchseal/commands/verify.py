"""Score and audit whatever someone hands over: answers, a run, a bundle or another tool's results."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from benchseal.commands.opening import OpenOptions, open_result, open_results
from benchseal.datasets.selection import Selection
from benchseal.errors import UsageError
from benchseal.imported.audit.answers import audit_answers
from benchseal.imported.audit.claims import check_claim, lacks_verdicts
from benchseal.imported.audit.verdicts import above_ceiling, contradictions
from benchseal.imported.files import ImportOptions as ImportOptions
from benchseal.imported.report import Claimed, Finding, ImportedReport
from benchseal.scoring.report import Report
from benchseal.stored.result import Result

Scored = Result


@dataclass(frozen=True)
class Verified:
    selection: Selection
    report: Report
    claimed: Claimed
    findings: tuple[Finding, ...]

    @property
    def holds(self) -> bool:
        return self.report.holds and self.claimed.holds

    @property
    def is_verifiable(self) -> bool:
        return self.report.holds and (self.claimed.holds or not lacks_verdicts(self.report, self.claimed))


def verify(paths: Sequence[Path], options: ImportOptions, claim: Decimal | None = None) -> list[Verified]:
    """One entry for each independent result at the paths."""
    with open_results(paths, OpenOptions(**vars(options)), "verify") as results:
        if claim is not None and len(results) > 1:
            raise UsageError(f"--claim is about one result, and these are {len(results)}. Verify them one at a time.")
        return [_audited(result, claim) for result in results]


def read_results(paths: Sequence[Path], options: ImportOptions | None = None) -> Result:
    with open_result(paths, OpenOptions(**vars(options or ImportOptions()))) as result:
        return result


def _audited(result: Scored, claim: Decimal | None) -> Verified:
    report = result.report
    claimed, findings = (report.claimed, [*report.findings]) if isinstance(report, ImportedReport) else (Claimed(), [])
    contradicted = contradictions(result.selection, result.verdicts, report)
    claimed = claimed.model_copy(update={"contradicted": tuple(contradicted)})
    findings = [*contradicted.values(), *findings, *above_ceiling(result.selection, report)]
    findings += audit_answers(result.selection, result.verdicts)
    if claim is not None:
        claimed, unmet = check_claim(claim, report, claimed)
        findings += unmet
    return Verified(result.selection, report, claimed, tuple(findings))
