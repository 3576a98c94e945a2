from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from benchseal.bundles.manifest import BundleReport
from benchseal.bundles.text import bundle_blocks
from benchseal.cli.shared import PRESENTATIONS, OneOf, emit, json_option
from benchseal.commands.conclusion import conclusion_blocks
from benchseal.commands.verify import ImportOptions, Verified
from benchseal.commands.verify import verify as verify_paths
from benchseal.imported.audit.claims import parse_claim
from benchseal.imported.report import ImportedReport
from benchseal.imported.text import audit_blocks, imported_blocks
from benchseal.reporting.blocks import Block
from benchseal.reporting.sections import summary_blocks


def _conditions(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in value for value in values):
        raise click.BadParameter("write it as FIELD=VALUE.")
    return dict(value.split("=", 1) for value in values)


_IMPORT_OPTIONS = (
    click.option("--task-id", metavar="ID", help="The conversation that a single answers.json is for."),
    click.option("--dataset", metavar="NAME|FOLDER", help="[default: a run's or bundle's own, else locomo]"),
    click.option(
        "--presentation",
        type=OneOf(PRESENTATIONS),
        help="How the questions were put.  [default: as `run` for answers.json, unknown for other tools' files]",
    ),
    click.option("--prediction-field", metavar="FIELD", help="The field that holds the predicted answers."),
    click.option(
        "--where",
        multiple=True,
        callback=_conditions,
        metavar="FIELD=VALUE",
        help="Read one system's rows out of several.",
    ),
    click.option("--accept-near", is_flag=True, help="Also score rows whose question is reworded."),
    click.option(
        "--trust-ids", is_flag=True, help="Where rows have no question text, go by ids like conv-26/3, counted from 0."
    ),
)


def import_options(command: Callable[..., None]) -> Callable[..., None]:
    """The flags that make an `ImportOptions`."""
    for option in reversed(_IMPORT_OPTIONS):
        command = option(command)
    return command


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@import_options
@click.option("--claim", metavar="SCORE", help="A published score, as 0.925 or 92.5%. Exit 1 unless it holds.")
@click.option("--strict", is_flag=True, help="Exit 1 on any finding.")
@json_option
def verify(paths: tuple[Path, ...], claim: str | None, strict: bool, as_json: bool, **options: Any) -> None:
    """Score and audit answers, a run folder, a bundle or another tool's results.

    Files that answer different questions are read as one result. Others are reported one by one.
    """
    results = verify_paths(paths, ImportOptions(**options), None if claim is None else parse_claim(claim))
    documents = list(map(_document, results))
    emit(
        documents[0] if len(documents) == 1 else {"format": 1, "results": documents},
        (block for result in results for block in _blocks(result)),
        as_json,
        holds=all(result.holds and not (strict and result.findings) for result in results),
    )


def _document(result: Verified) -> dict[str, object]:
    audit = {"claimed": result.claimed, "findings": result.findings, "holds": result.holds}
    return result.report.model_dump(mode="json") | audit


def _blocks(result: Verified) -> Iterator[Block]:
    yield from conclusion_blocks(result)
    match result.report:
        case ImportedReport():
            yield from imported_blocks(result.report)
        case BundleReport():
            yield from bundle_blocks(result.report)
        case _:
            yield from summary_blocks(result.report)
    if result.findings or result.is_verifiable:
        yield from audit_blocks(result.findings)
