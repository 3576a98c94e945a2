"""What every command prints about a result, whatever its kind."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import chain

from benchseal.bundles.levels import stated_in_words
from benchseal.bundles.manifest import BundleReport
from benchseal.bundles.text import bundle_blocks
from benchseal.guarantee.report import GuaranteeReport
from benchseal.guarantee.text import guarantee_blocks, side_by_side
from benchseal.imported.report import ImportedReport
from benchseal.imported.text import imported_blocks
from benchseal.reporting.blocks import Block, Paragraph
from benchseal.reporting.sections import summary_blocks
from benchseal.scoring.report import Report
from benchseal.stored.result import Result


def result_blocks(report: Report) -> Iterator[Block]:
    match report:
        case ImportedReport():
            return imported_blocks(report)
        case BundleReport():
            return bundle_blocks(report)
    return summary_blocks(report)


def stated_by_name(results: Sequence[Result]) -> dict[str, tuple[str, ...]]:
    """For each bundle among them, the keys of its report whose figures it only states."""
    return {result.name: result.report.stated for result in results if isinstance(result.report, BundleReport)}


def stated_blocks(results: Sequence[Result], shown: Container[str] | None = None) -> Iterator[Paragraph]:
    """The figures that the bundles among them only state. `shown` has the keys of an output that has only some."""
    bundles = stated_by_name(results)
    if stated := [key for key in dict.fromkeys(chain(*bundles.values())) if shown is None or key in shown]:
        yield Paragraph(f"Read from {', '.join(bundles)}. {stated_in_words(stated)}", "warning")


def guarantees_blocks(tests: Mapping[str, GuaranteeReport]) -> Iterable[Block]:
    """One test in full, and several side by side."""
    reports = [report.model_copy(update={"id": name}) for name, report in tests.items()]
    return side_by_side(reports) if len(reports) > 1 else chain(*map(guarantee_blocks, tests.values()))


def guarantees_page(tests: Mapping[str, GuaranteeReport]) -> str:
    from benchseal.guarantee.page import guarantee_page
    from benchseal.reporting.html.page import to_html

    first, *others = tests.values()
    return to_html("Guarantees", list(guarantees_blocks(tests))) if others else guarantee_page(first)
