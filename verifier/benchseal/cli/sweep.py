from typing import Any, get_args

import click

from benchseal.cli.run_options import spec_from, spec_options
from benchseal.cli.shared import OneOf, comma_separated, dataset_option, emit, json_option, tasks_option
from benchseal.datasets.dataset import open_dataset
from benchseal.reporting.retrieval import random_blocks
from benchseal.scoring.retrieval import Unit, random_retrieval


def _depths(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[int]:
    items = comma_separated(ctx, param, values)
    for item in items:
        if not (item.isdecimal() and len(item) < 7 and int(item)):
            raise click.BadParameter(f"'{item}'. Give whole numbers from 1 to 999999, such as 5,10.")
    return sorted(set(map(int, items)))


_k_option = click.option(
    "--k",
    "ks",
    multiple=True,
    default=["1,5,10,20"],
    show_default=True,
    callback=_depths,
    metavar="N,...",
    help="How many turns or sessions count.",
)


@click.command()
@_k_option
@spec_options("memory", "settings", "dataset", "tasks", "embedding_model", "services", "retries", "budget", "prices")
@spec_options("sandbox", "sandbox_memory", "sandbox_state", "jobs", "timeout")
@json_option
def sweep(ks: list[int], as_json: bool, **flags: Any) -> None:
    """Measure how much of the evidence a memory retrieves, beside the random line. No language model is called."""
    from benchseal.commands.sweep import sweep as run_sweep
    from benchseal.commands.sweep import sweep_blocks, sweep_json

    result = run_sweep(spec_from(flags), ks)
    emit(sweep_json(result), sweep_blocks(result), as_json, holds=result.complete)


@click.command()
@_k_option
@click.option("--unit", type=OneOf(get_args(Unit)), default="turn", show_default=True, help="What is drawn.")
@dataset_option
@tasks_option
@json_option
def baseline(ks: list[int], unit: Unit, dataset: str, tasks: tuple[str, ...], as_json: bool) -> None:
    """Print what k turns or sessions drawn at random would retrieve. It is computed exactly, not sampled."""
    data = open_dataset(dataset)
    line = random_retrieval(data.benchmark, data.select(tasks), ks, unit)
    emit({"format": 1, **dict(line)}, random_blocks(line), as_json)
