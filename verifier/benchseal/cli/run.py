from pathlib import Path
from typing import Any

import click

from benchseal.cli.run_options import given_flags, spec_from, spec_options
from benchseal.cli.shared import emit, json_option
from benchseal.reporting.document import Paragraph
from benchseal.reporting.sections import summary_blocks


@click.command()
@spec_options()
@click.option("--config", type=click.Path(path_type=Path), metavar="FILE.yaml", help="Run a matrix of experiments.")
@click.option("--dry-run", is_flag=True, help="Estimate the cost, and call no model.")
@json_option
def run(config: Path | None, dry_run: bool, as_json: bool, **flags: Any) -> None:
    """Run a harness in a sandbox, score its answers, and write a report."""
    if flags["memory"] and "harness" not in given_flags(flags):
        flags["harness"] = "memory"
    spec = spec_from(flags)
    if config:
        raise click.UsageError("--config is not supported yet.")
    if dry_run:
        from benchseal.reporting.estimate import estimate_blocks
        from benchseal.workflows.estimate import estimate
        from benchseal.workflows.plan import plan_run

        estimated = estimate(plan_run(spec))
        emit(estimated, estimate_blocks(estimated), as_json)
        return

    from benchseal.workflows.run import run as run_harness

    finished = run_harness(spec)
    report = finished.report
    next_step = "" if report.complete else " Mend the cause, and give the same command with --resume."
    emit(
        report,
        [*summary_blocks(report), Paragraph(f"Saved in {finished.path}.{next_step}")],
        as_json,
        holds=report.complete,
    )
