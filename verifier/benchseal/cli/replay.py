from pathlib import Path
from typing import Any

import click

from benchseal.cli.opening import runs_root_option
from benchseal.cli.run_options import given_flags, spec_from, spec_options
from benchseal.cli.shared import emit, json_option, stored_dataset_option

LIVE_FIELDS = (
    *("seed", "model", "memory_model", "embedding_model", "services"),
    *("budget", "prices", "concurrency", "retries", "call_timeout"),
)
_JUDGE_FIELDS = ("judge_models", "judge_prompt")
SANDBOX_FIELDS = ("sandbox", "sandbox_memory", "jobs", "timeout")

install_option = click.option(
    "--install", is_flag=True, help="Agree to fetch the packages, model files and image that the bundle names."
)


@click.command()
@click.argument("bundle", type=click.Path(path_type=Path))
@click.option("--reproduce", is_flag=True, help="Run a seeded sample live, on your own key, instead.")
@click.option("--sample", type=click.IntRange(min=1), metavar="N", help="Questions to reproduce.  [default: 100]")
@spec_options(*LIVE_FIELDS, *_JUDGE_FIELDS, *SANDBOX_FIELDS, "cluster")
@install_option
@stored_dataset_option
@runs_root_option
@json_option
def replay(
    bundle: Path,
    reproduce: bool,
    sample: int | None,
    install: bool,
    dataset: str | None,
    runs_root: Path,
    as_json: bool,
    **flags: Any,
) -> None:
    """Run a bundle's harness in the sandbox against its recorded calls, offline and free, and compare the answers.

    The folder of a run or a matrix is packed first.
    """
    from benchseal.commands.opening import OpenOptions
    from benchseal.commands.replay import rerun, rerun_blocks

    if not reproduce and (sample or given_flags(flags).keys() & {*LIVE_FIELDS, *_JUDGE_FIELDS}):
        raise click.UsageError("A replay calls nobody. Add --reproduce for a live sample, or drop its flags.")
    options = OpenOptions(dataset=dataset, runs_root=runs_root)
    found = rerun(bundle, options, spec_from(flags), (sample or 100) if reproduce else None, install)
    emit(found, rerun_blocks(found), as_json, holds=found.outcome in ("replayed", "reproduced"))
