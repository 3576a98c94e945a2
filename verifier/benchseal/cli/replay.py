from pathlib import Path
from typing import Any

import click

from benchseal.bundles.replay_text import replay_blocks, reproduction_blocks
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
@click.argument("bundle", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--reproduce", is_flag=True, help="Run a seeded sample live, on your own key, instead.")
@click.option("--sample", type=click.IntRange(min=1), metavar="N", help="Questions to reproduce.  [default: 100]")
@spec_options(*LIVE_FIELDS, *_JUDGE_FIELDS, *SANDBOX_FIELDS, "cluster")
@install_option
@stored_dataset_option
@json_option
def replay(
    bundle: Path, reproduce: bool, sample: int | None, install: bool, dataset: str | None, as_json: bool, **flags: Any
) -> None:
    """Run a bundle's harness in the sandbox against its recorded calls, offline and free, and compare the answers."""
    from benchseal.bundles.replay import replay as replay_bundle
    from benchseal.bundles.reproduce import reproduce as reproduce_bundle
    from benchseal.bundles.verify import open_bundle
    from benchseal.gateway.ledger import Ledger

    if not reproduce and (sample or given_flags(flags).keys() & {*LIVE_FIELDS, *_JUDGE_FIELDS}):
        raise click.UsageError("A replay calls nobody. Add --reproduce for a live sample, or drop its flags.")
    spec = spec_from(flags)
    with open_bundle(bundle, dataset) as opened:
        if reproduce:
            reproduced = reproduce_bundle(opened, spec, sample or 100, Ledger(spec.budget), install)
            emit(reproduced, reproduction_blocks(reproduced), as_json, holds=reproduced.outcome == "reproduced")
        else:
            replayed = replay_bundle(opened, spec, install)
            emit(replayed, replay_blocks(replayed), as_json, holds=replayed.outcome == "replayed")
