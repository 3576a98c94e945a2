"""What every command prints about one result, whatever its kind."""

from collections.abc import Iterator

from benchseal.bundles.manifest import BundleReport
from benchseal.bundles.text import bundle_blocks
from benchseal.imported.report import ImportedReport
from benchseal.imported.text import imported_blocks
from benchseal.reporting.blocks import Block
from benchseal.reporting.sections import summary_blocks
from benchseal.scoring.report import Report


def result_blocks(report: Report) -> Iterator[Block]:
    match report:
        case ImportedReport():
            return imported_blocks(report)
        case BundleReport():
            return bundle_blocks(report)
    return summary_blocks(report)
