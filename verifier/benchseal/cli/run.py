import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from benchseal.cli.run_help import GroupedHelp
from benchseal.cli.run_options import given_flags, spec_from, spec_options
from benchseal.cli.shared import emit, json_option
from benchseal.reporting.blocks import Block, Paragraph
from benchseal.spec import RunSpec


@click.command(cls=GroupedHelp)
@spec_options()
@click.option("--config", type=click.Path(path_type=Path), metavar="FILE.yaml", help="Run a matrix of experiments.")
@click.option("--dry-run", is_flag=True, help="Estimate the cost, and call no model.")
@json_option
def run(config: Path | None, dry_run: bool, as_json: bool, **flags: Any) -> None:
    """Run a harness in a sandbox, score its answers, and write a report."""
    spec = spec_from(given_flags(flags))
    if config:
        _run_matrix(config, spec, dry_run, as_json)
    else:
        _run_one(spec, dry_run, as_json)


def _run_one(spec: RunSpec, dry_run: bool, as_json: bool) -> None:
    from benchseal.commands import run as start

    if dry_run:
        from benchseal.running.estimate import estimate_blocks

        estimate = start.dry_run(spec)
        return emit(estimate, estimate_blocks(estimate), as_json)
    finished = start.start(spec)
    from benchseal.reporting.sections import summary_blocks

    report, path = finished.report, finished.path
    is_refused = spec.strict and report.has_failures
    blocks = [*summary_blocks(report, shlex.quote(str(path))), *_closing(path, report.holds or spec.debug, is_refused)]
    return emit(report, blocks, as_json, holds=report.succeeded and not is_refused)


def _run_matrix(config: Path, spec: RunSpec, dry_run: bool, as_json: bool) -> None:
    from benchseal.matrix.run import estimate_matrix, run_matrix
    from benchseal.running.estimate import estimate_blocks

    if dry_run:
        estimate = estimate_matrix(config, spec)
        return emit(estimate, [*estimate_blocks(estimate), estimate.table()], as_json)
    matrix = run_matrix(config, spec)
    is_refused = spec.strict and any(report.has_failures for report in matrix.reports)
    printed = matrix.rollup.model_dump(mode="json") | {"guarantees": matrix.guarantees}
    blocks = [*matrix.blocks(), *_closing(matrix.path, matrix.is_complete, is_refused)]
    return emit(printed, blocks, as_json, holds=matrix.succeeded and not is_refused)


def _closing(path: Path, is_finished: bool, is_refused: bool) -> Iterator[Block]:
    next_step = "" if is_finished else " Mend the cause, and give the same command with --resume."
    yield Paragraph(f"Saved in {path}; open report.html there to explore it.{next_step}")
    if is_refused:
        yield Paragraph("--strict allows no failure, so the exit code is 1.", "warning")
