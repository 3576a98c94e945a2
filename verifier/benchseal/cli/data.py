import click

from benchseal.base.words import count
from benchseal.cli.shared import dataset_option, emit, json_option, tasks_option
from benchseal.commands.data import lint_blocks
from benchseal.datasets.dataset import Dataset, open_dataset
from benchseal.datasets.lint import lint as lint_dataset
from benchseal.datasets.manifest import find_manifest
from benchseal.datasets.pins import PinnedFiles, fetch_errata
from benchseal.errors import BenchsealError
from benchseal.reporting.blocks import Paragraph


@click.group()
def data() -> None:
    """Download, verify or lint a dataset."""


@data.command()
@dataset_option
@tasks_option
@json_option
def download(dataset: str, tasks: tuple[str, ...], as_json: bool) -> None:
    """Fetch the data, unless it is here, and check it against its pin."""
    opened = open_dataset(dataset, afresh=True)
    opened.fetch(opened.select(tasks))
    _print_pin(opened, as_json)
    fetch_errata(opened.manifest)


@data.command()
@dataset_option
@json_option
def verify(dataset: str, as_json: bool) -> None:
    """Check the data's size and sha256 against its pin. Downloads nothing."""
    files = PinnedFiles(*find_manifest(dataset))
    missing = files.missing
    for name in files.manifest.files.keys() - missing:
        files.open(name)
    if missing:
        lacks = f"lacks {count(len(missing), 'file')}, such as {missing[0]}" if files.manifest.files else "is not there"
        raise BenchsealError(f"{files.path} {lacks}. Run `benchseal data download --dataset {dataset}`.")
    _print_pin(open_dataset(dataset, afresh=True), as_json)


@data.command()
@dataset_option
@json_option
def lint(dataset: str, as_json: bool) -> None:
    """List the data's faults and quirks, each with its place."""
    result = lint_dataset(dataset)
    emit(result, lint_blocks(result), as_json, holds=result.ok)


def _print_pin(dataset: Dataset, as_json: bool) -> None:
    path, sha256 = dataset.path, dataset.ref.sha256
    size = sum(file.stat().st_size for file in (path.rglob("*.json") if path.is_dir() else [path]))
    facts = {"dataset": dataset.ref.name, "path": str(path), "size": size, "sha256": sha256}
    emit(facts, [Paragraph(f"{path} matches its pin: {size:,} bytes, sha256 {sha256}.")], as_json)
