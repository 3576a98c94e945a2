import shlex
from collections.abc import Iterable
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
    from benchseal.reporting.sections import summary_blocks
    from benchseal.running.estimate import estimate_blocks

    if dry_run:
        estimate = start.dry_run(spec)
        emit(estimate, estimate_blocks(estimate), as_json)
    else:
        finished = start.start(spec)
        report = finished.report
        refused = spec.strict and report.has_failures
        blocks = summary_blocks(report, shlex.quote(str(finished.path)))
        _emit_saved(
            report,
            blocks,
            finished.path,
            as_json,
            resumable=not (report.holds or spec.debug),
            succeeded=report.succeeded,
            refused=refused,
        )


def _run_matrix(config: Path, spec: RunSpec, dry_run: bool, as_json: bool) -> None:
    from benchseal.matrix.run import estimate_matrix, run_matrix
    from benchseal.reporting.rollup import rollup_blocks
    from benchseal.running.estimate import estimate_blocks

    if dry_run:
        estimate = estimate_matrix(config, spec)
        emit(estimate, [*estimate_blocks(estimate), estimate.table()], as_json)
    else:
        matrix = run_matrix(config, spec)
        rollup = matrix.rollup
        reports = [entry.report for each in rollup.rankings for entry in each.entries]
        refused = spec.strict and any(report.has_failures for report in reports)
        succeeded = all(report.succeeded for report in reports)
        _emit_saved(
            rollup,
            rollup_blocks(rollup),
            matrix.path,
            as_json,
            resumable=not rollup.complete,
            succeeded=succeeded,
            refused=refused,
        )


def _emit_saved(
    result: object,
    blocks: Iterable[Block],
    path: Path,
    as_json: bool,
    *,
    resumable: bool,
    succeeded: bool,
    refused: bool,
) -> None:
    next_step = " Mend the cause, and give the same command with --resume." if resumable else ""
    saved = Paragraph(f"Saved in {path}; open report.html there to explore it.{next_step}")
    strictly = [Paragraph("--strict allows no failure, so the exit code is 1.", "warning")] if refused else []
    emit(result, [*blocks, saved, *strictly], as_json, holds=succeeded and not refused)
