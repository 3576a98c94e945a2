"""Say whether a result holds, and the claim that is made about it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from benchseal.errors import UsageError
from benchseal.imported.audit.claims import check_claim, claimed_in
from benchseal.imported.report import Claimed
from benchseal.scoring.report import Report
from benchseal.stored.result import Result


@dataclass(frozen=True)
class Verified:
    result: Result  # its findings include those about the claim
    claimed: Claimed

    @property
    def report(self) -> Report:
        return self.result.report

    @property
    def is_sound(self) -> bool:
        """Whether its figures follow from its record, whatever was claimed."""
        return self.report.holds and not self.report.has("verdicts-unbacked")

    @property
    def holds(self) -> bool:
        return self.is_sound and self.claimed.holds


def verify(results: Sequence[Result], claim: Decimal | None = None) -> list[Verified]:
    """Hold the claim, or else the figures that came with each result, against what its answers give."""
    if claim is not None and len(results) > 1:
        raise UsageError(f"--claim is about one result, and these are {len(results)}. Verify them one at a time.")
    return [_verified(result, claim) for result in results]


def _verified(result: Result, claim: Decimal | None) -> Verified:
    claimed = claimed_in(result.selection, result.verdicts, result.report)
    if claim is None:
        return Verified(result, claimed)
    claimed, unmet = check_claim(claim, result.report, claimed)
    return Verified(replace(result, report=result.report.with_findings(*unmet)), claimed)
