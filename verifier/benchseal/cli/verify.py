from pathlib import Path
from typing import Any

import click

from benchseal.cli.opening import html_option, open_options
from benchseal.cli.shared import emit, json_option
from benchseal.commands.opening import Opened, OpenOptions, open_all
from benchseal.commands.verify import Verified
from benchseal.commands.verify import verify as verify_results
from benchseal.commands.verify_text import verdict_blocks, write_verdict
from benchseal.imported.audit.claims import parse_claim


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@open_options
@click.option("--claim", metavar="SCORE", help="A published score, as 0.925 or 92.5%. Exit 1 unless it holds.")
@click.option("--strict", is_flag=True, help="Exit 1 on any finding.")
@html_option
@json_option
def verify(
    paths: tuple[Path, ...], claim: str | None, strict: bool, html: Path | None, as_json: bool, **options: Any
) -> None:
    """Score and audit answers, a run, a matrix, a bundle or another tool's results, or check a test of guarantees.

    Files that answer different questions are read as one result. Others are reported one by one.
    """
    stated = None if claim is None else parse_claim(claim)
    with open_all(paths, OpenOptions(**options), "verify") as opened:
        results = verify_results(opened.results if stated is None else opened.with_answers(), stated)
        if html:
            write_verdict(html, results, opened.guarantees)
    tests = opened.guarantees.values()
    # A matrix is there to compare memories, so a guarantee that one of them breaks is no fault of the result.
    holds = all(one.holds for one in results) and all(t.complete if opened.has_matrix else t.holds for t in tests)
    is_clean = not any(one.report.findings for one in results) and all(t.holds and not t.findings for t in tests)
    blocks = verdict_blocks(results, opened.guarantees)
    emit(_document(opened, results, holds), blocks, as_json, holds=holds and (is_clean or not strict))


def _document(opened: Opened, results: list[Verified], holds: bool) -> object:
    documents = [
        one.report.model_dump(mode="json") | {"name": one.result.name, "claimed": one.claimed, "holds": one.holds}
        for one in results
    ]
    if len(every := [*documents, *opened.guarantees.values()]) == 1 and not opened.has_matrix:
        return every[0]
    return {"format": 1, "results": documents, "guarantees": opened.guarantees, "holds": holds}
