from pathlib import Path

import click

from benchseal.cli.shared import OneOf, emit, json_option, stored_dataset_option
from benchseal.commands.compare import open_result, write_comparison_page
from benchseal.reporting.comparison import comparison_blocks
from benchseal.scoring.comparison import compare as compare_reports
from benchseal.scoring.measures import MEASURES


def _share(ctx: click.Context, param: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 <= value < 1:
        raise click.BadParameter(f"{value:g}. Scores run from 0 to 1, so write two points as 0.02.")
    return value


@click.command()
@click.argument("a", type=click.Path(path_type=Path))
@click.argument("b", type=click.Path(path_type=Path))
@click.option(
    "--on",
    type=OneOf(MEASURES),
    metavar="MEASURE",
    help="f1, judge, recall, answerable or a category.  [default: the headline]",
)
@click.option(
    "--max-drop", type=float, callback=_share, metavar="X", help="Exit 1 if B is lower than A by more than this."
)
@click.option(
    "--html", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="Also write it as a page."
)
@stored_dataset_option
@json_option
def compare(
    a: Path, b: Path, on: str | None, max_drop: float | None, html: Path | None, dataset: str | None, as_json: bool
) -> None:
    """Test the difference B minus A, or gate on it. Each is a run or a report.json."""
    first, second = open_result(a, dataset), open_result(b, dataset)
    comparison = compare_reports(first.report, second.report, (first.name, second.name), on, max_drop)
    if html:
        write_comparison_page(html, comparison, first, second)
    emit(comparison, comparison_blocks(comparison), as_json, holds=comparison.holds)
