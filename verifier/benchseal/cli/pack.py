from pathlib import Path

import click

from benchseal.bundles.text import packed_blocks
from benchseal.cli.opening import runs_root_option
from benchseal.cli.shared import emit, json_option, stored_dataset_option
from benchseal.commands.pack import pack_any


@click.command()
@click.argument("run", type=click.Path(path_type=Path))
@click.option("--output", type=click.Path(path_type=Path), metavar="FILE", help="[default: the run's name and .zip]")
@click.option("--answers-only", is_flag=True, help="Keep the code, prompts and replies out. It cannot be replayed.")
@stored_dataset_option
@runs_root_option
@json_option
def pack(
    run: Path, output: Path | None, answers_only: bool, dataset: str | None, runs_root: Path, as_json: bool
) -> None:
    """Turn a run or a matrix into one zip file that anyone can verify, and that holds none of the dataset."""
    packed = pack_any(run, runs_root, dataset, output, answers_only)
    emit(packed, packed_blocks(packed.bundle, packed.size, packed.files, answers_only), as_json)
