from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from benchseal.cli.opening import open_options
from benchseal.cli.shared import emit, json_option
from benchseal.commands.conclusion import conclusion_blocks
from benchseal.commands.opening import OpenOptions, open_results
from benchseal.commands.summary import result_blocks
from benchseal.commands.verify import Verified
from benchseal.commands.verify import verify as verify_results
from benchseal.imported.audit.claims import parse_claim
from benchseal.imported.text import audit_blocks
from benchseal.reporting.blocks import Block


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@open_options
@click.option("--claim", metavar="SCORE", help="A published score, as 0.925 or 92.5%. Exit 1 unless it holds.")
@click.option("--strict", is_flag=True, help="Exit 1 on any finding.")
@json_option
def verify(paths: tuple[Path, ...], claim: str | None, strict: bool, as_json: bool, **options: Any) -> None:
    """Score and audit answers, a run folder, a bundle or another tool's results.

    Files that answer different questions are read as one result. Others are reported one by one.
    """
    stated = None if claim is None else parse_claim(claim)
    with open_results(paths, OpenOptions(**options), "verify") as opened:
        results = verify_results(opened, stated)
    documents = list(map(_document, results))
    emit(
        documents[0] if len(documents) == 1 else {"format": 1, "results": documents},
        (block for result in results for block in _blocks(result)),
        as_json,
        holds=all(result.holds and not (strict and result.report.findings) for result in results),
    )


def _document(result: Verified) -> dict[str, object]:
    return result.report.model_dump(mode="json") | {"claimed": result.claimed, "holds": result.holds}


def _blocks(result: Verified) -> Iterator[Block]:
    yield from conclusion_blocks(result)
    yield from result_blocks(result.report)
    if result.report.findings or result.is_verifiable:
        yield from audit_blocks(result.report.findings)
