"""What `verify` prints, and its page."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from benchseal.base import storage
from benchseal.base.words import score
from benchseal.commands.conclusion import conclude
from benchseal.commands.summary import guarantees_blocks, guarantees_page, result_blocks
from benchseal.commands.verify import Verified
from benchseal.guarantee.report import GuaranteeReport
from benchseal.reporting.blocks import Block, Heading, Table
from benchseal.reporting.conclusion import conclusion_blocks
from benchseal.reporting.findings import evidence_blocks, findings_cell


def verdict_blocks(results: Sequence[Verified], guarantees: Mapping[str, GuaranteeReport]) -> Iterator[Block]:
    if len(results) > 1:
        yield Heading(f"{sum(one.holds for one in results):,} of {len(results):,} results hold")
        yield Table(("result", "holds", "score", "findings"), list(map(_overview, results)))
    for one in results:
        yield from conclusion_blocks(one.result.name if one.result.experiment else one.report.subject, conclude(one))
        yield from result_blocks(one.report)
        yield from evidence_blocks(one.report.findings)
    yield from guarantees_blocks(guarantees)


def _overview(one: Verified) -> tuple[str, ...]:
    mean = one.report.lead.overall.mean if one.is_sound else None
    return one.result.name, "yes" if one.holds else "no", score(mean), findings_cell(one.report.findings)


def write_verdict(file: Path, results: Sequence[Verified], guarantees: Mapping[str, GuaranteeReport]) -> None:
    from benchseal.stored.pages import write_verdict_page

    if not results:
        return storage.write(file, guarantees_page(guarantees))
    parts = [(conclude(one), one.result, list(result_blocks(one.report))) for one in results]
    return write_verdict_page(file, parts, list(guarantees_blocks(guarantees)))
