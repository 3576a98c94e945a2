from pathlib import Path
from typing import Any

import click

from benchseal.cli.opening import import_options
from benchseal.cli.run_options import spec_from, spec_options
from benchseal.cli.shared import emit, json_option
from benchseal.commands.judge import estimate_judging, find_answers
from benchseal.commands.judge import judge as judge_answers
from benchseal.commands.opening import OpenOptions
from benchseal.commands.summary import result_blocks
from benchseal.gateway.call_limits import CallLimits
from benchseal.judging.graders import Judging
from benchseal.reporting.blocks import Paragraph
from benchseal.running.estimate import estimate_blocks

_FIELDS = (
    *("judge_models", "judge_prompt", "judge_controls", "control_scores", "sample", "seed"),
    *("concurrency", "retries", "call_timeout", "budget", "prices", "service_tier", "runs_root"),
)


@click.command()
@click.argument("paths", metavar="RUN|PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@spec_options(*_FIELDS)
@import_options
@click.option("--dry-run", is_flag=True, help="Estimate the cost, and call no model.")
@json_option
def judge(paths: tuple[Path, ...], dry_run: bool, as_json: bool, **flags: Any) -> None:
    """Add a model judge to a finished run, or to any results that `verify` reads.

    --sample checks a claim for a small part of the cost, and is kept apart from a judging of all the answers.
    Without --judge-model, the judges that it already has try their errors again.
    """
    spec = spec_from({name: flags.pop(name) for name in _FIELDS})
    answers = find_answers(paths, OpenOptions(**flags, runs_root=spec.runs_root), spec.sample, spec.seed)
    if dry_run:
        estimated = estimate_judging(answers, spec.part(Judging), spec.part(CallLimits))
        emit(estimated, estimate_blocks(estimated), as_json)
        return
    finished = judge_answers(answers, spec.part(Judging), spec.part(CallLimits))
    report = finished.report
    again = "" if all(one.finished for one in report.judges) else " Give the command again to retry the judge errors."
    emit(report, [*result_blocks(report), Paragraph(f"Saved in {finished.path}.{again}")], as_json, holds=report.holds)
