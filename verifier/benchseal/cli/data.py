import click

from benchseal.cli.shared import dataset_option, emit, json_option
from benchseal.commands.data import lint_blocks
from benchseal.datasets.dataset import open_dataset
from benchseal.datasets.lint import lint as lint_dataset
from benchseal.datasets.manifest import find_manifest
from benchseal.datasets.pins import data_folder, fetch_errata
from benchseal.errors import BenchsealError
from benchseal.reporting.blocks import Paragraph


@click.group()
def data() -> None:
    """Download, verify or lint a dataset."""


@data.command()
@dataset_option
@json_option
def download(dataset: str, as_json: bool) -> None:
    """Fetch the data, unless it is here, and check it against its pin."""
    _print_pin(dataset, as_json)
    fetch_errata(*find_manifest(dataset))


@data.command()
@dataset_option
@json_option
def verify(dataset: str, as_json: bool) -> None:
    """Check the data's size and sha256 against its pin. Downloads nothing."""
    manifest, folder = find_manifest(dataset)
    path = data_folder(manifest, folder) / manifest.file
    if manifest.url and not path.exists():
        raise BenchsealError(f"{path} is not there. Run `benchseal data download --dataset {dataset}`.")
    _print_pin(dataset, as_json)


@data.command()
@dataset_option
@json_option
def lint(dataset: str, as_json: bool) -> None:
    """List the data's faults and quirks, each with its place."""
    result = lint_dataset(dataset)
    emit(result, lint_blocks(result), as_json, holds=result.ok)


def _print_pin(reference: str, as_json: bool) -> None:
    dataset = open_dataset(reference, afresh=True)
    size, sha256 = dataset.path.stat().st_size, dataset.ref.sha256
    facts = {"dataset": dataset.ref.name, "path": str(dataset.path), "size": size, "sha256": sha256}
    emit(facts, [Paragraph(f"{dataset.path} matches its pin: {size:,} bytes, sha256 {sha256}.")], as_json)
