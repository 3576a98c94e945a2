from pathlib import Path
from typing import Any

import click

from benchseal.base import storage
from benchseal.cli.opening import html_option, open_options
from benchseal.cli.shared import emit, json_option
from benchseal.commands.compare import Compared, Criteria, open_side
from benchseal.commands.compare_matrices import MatrixComparison, compare_any, matrix_comparison_blocks
from benchseal.commands.opening import OpenOptions
from benchseal.reporting.comparison import comparison_blocks
from benchseal.scoring.gates import FIGURES, Limit


@click.command()
@click.argument("a", type=click.Path(path_type=Path))
@click.argument("b", type=click.Path(path_type=Path))
@click.option(
    "--on",
    metavar="MEASURE",
    help="f1, judge, verdicts (each file's own), recall, answerable or a category.  [default: the headline]",
)
@click.option("--max-drop", type=float, metavar="X", help="Exit 1 if B is lower than A by more than this.")
@click.option(
    "--max",
    "limits",
    multiple=True,
    metavar="FIGURE=LIMIT",
    help="Exit 1 if B's figure is over the limit, or unknown: cost=2, or over A's as in failed=+0 and latency=+20%. "
    f"Repeatable. The figures: {', '.join(FIGURES)}.",
)
@html_option
@open_options
@json_option
def compare(
    a: Path,
    b: Path,
    on: str | None,
    max_drop: float | None,
    limits: tuple[str, ...],
    html: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Test the difference B minus A, or gate on it.

    Each is a run, a bundle, a report.json, another tool's results, or the folder in which `judge` saved those.
    Two matrices are compared run by run.
    """
    criteria, opening = Criteria(on, max_drop, list(map(Limit.parse, limits))), OpenOptions(**options)
    with open_side(a, opening) as first, open_side(b, opening) as second:
        found = compare_any(first, second, criteria)
        if html:
            _write_page(html, found)
    if isinstance(found, MatrixComparison):
        return emit(found, matrix_comparison_blocks(found), as_json, holds=found.holds)
    return emit(found.comparison, comparison_blocks(found.comparison), as_json, holds=found.comparison.holds)


def _write_page(file: Path, found: Compared | MatrixComparison) -> None:
    from benchseal.reporting.html.page import to_html
    from benchseal.stored.pages import write_comparison_page

    if isinstance(found, MatrixComparison):
        storage.write(file, to_html(f"{found.b} against {found.a}", list(matrix_comparison_blocks(found))))
    else:
        write_comparison_page(file, found.comparison, *((side.report, side.result) for side in (found.a, found.b)))
