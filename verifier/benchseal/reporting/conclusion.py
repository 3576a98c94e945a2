"""What `verify` concludes about one result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from benchseal.reporting.blocks import Block, Heading, Paragraph

Outcome = Literal["holds", "does not hold", "cannot be verified", "no claim"]


@dataclass(frozen=True)
class Conclusion:
    outcome: Outcome
    statement: str  # the outcome as a sentence, with the claim and its extent
    reasons: Sequence[str] = ()
    unproven: Sequence[str] = ()


def conclusion_blocks(subject: str, conclusion: Conclusion) -> Iterator[Block]:
    yield Heading(f"Verdict on {subject}")
    yield Paragraph(conclusion.statement, "plain" if conclusion.outcome in ("holds", "no claim") else "warning")
    yield from (Paragraph(" ".join(texts)) for texts in (conclusion.reasons, conclusion.unproven) if texts)
