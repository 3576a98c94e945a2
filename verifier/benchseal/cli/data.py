from pathlib import Path
from typing import get_args

import click

from benchseal import limits
from benchseal.base.words import count
from benchseal.cli.shared import OneOf, dataset_option, emit, json_option, tasks_option
from benchseal.commands.data import import_blocks, lint_blocks
from benchseal.datasets.dataset import Dataset, open_dataset
from benchseal.datasets.lint import lint as lint_dataset
from benchseal.datasets.manifest import find_manifest
from benchseal.datasets.pins import PinnedFiles, fetch_errata
from benchseal.errors import BenchsealError, UsageError
from benchseal.logs.fields import Meaning
from benchseal.logs.importing import import_logs
from benchseal.logs.messages import ROLES
from benchseal.logs.own_questions import OwnQuestions
from benchseal.logs.planted_facts import PlantedFacts
from benchseal.logs.sources import LogOptions
from benchseal.logs.times import DateOrder
from benchseal.reporting.blocks import Paragraph


@click.group()
def data() -> None:
    """Download, verify or lint a dataset, or make one from chat logs."""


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


def _roles(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    roles = {name.strip(): role.strip() for name, _, role in (value.casefold().rpartition("=") for value in values)}
    if not all(name and role in ROLES for name, role in roles.items()):
        raise click.BadParameter(f"write it as NAME=ROLE, where ROLE is one of {', '.join(ROLES)}.")
    return roles


_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@data.command("import")
@click.argument("logs", metavar="LOGS...", nargs=-1, required=True)
@click.option("--output", required=True, type=Path, metavar="FOLDER", help="The new dataset, which takes its name.")
@click.option("--plant", type=click.IntRange(1, limits.PLANTED_FACTS), metavar="N", help="Questions for each user.")
@click.option("--seed", type=int, metavar="N", help="Decides the invented facts.  [default: a new one]")
@click.option("--wording", type=_FILE, metavar="FILE", help="Your own sentences for the invented facts.")
@click.option("--questions", type=_FILE, metavar="FILE", help="Ask these instead: user, question and answer.")
@click.option("--user-field", metavar="FIELD", help="The field that says whose conversation it is.")
@click.option("--session-field", metavar="FIELD", help="The field that says which conversation a row is part of.")
@click.option("--time-field", metavar="FIELD", help="The field that holds a message's time.")
@click.option("--role-field", metavar="FIELD", help="The field that says who speaks.")
@click.option("--text-field", metavar="FIELD", help="The field that holds a message's text.")
@click.option("--role", "roles", multiple=True, callback=_roles, metavar="NAME=ROLE", help="Such as staff=assistant.")
@click.option("--dates", type=OneOf(get_args(DateOrder)), help="How to read a date such as 01/02/2024.")
@json_option
def import_(
    logs: tuple[str, ...],
    output: Path,
    plant: int | None,
    seed: int | None,
    wording: Path | None,
    questions: Path | None,
    roles: dict[str, str],
    dates: DateOrder | None,
    as_json: bool,
    **fields: str | None,
) -> None:
    """Make a pinned dataset from chat logs, with a task for each user.

    LOGS are files of conversations or messages, ChatGPT's or Claude's export, or a dataset's name.
    No model is called, and nothing leaves this machine.
    """
    if questions and (plant or wording or seed is not None):
        raise UsageError("--questions takes the place of planted facts. Drop it, or --plant, --seed and --wording.")
    chosen = {meaning: name for meaning in get_args(Meaning) if (name := fields.get(f"{meaning}_field"))}
    source = OwnQuestions(questions) if questions else PlantedFacts(plant, seed, wording)
    imported = import_logs(logs, output, LogOptions(chosen, roles, dates), source)
    emit(imported, import_blocks(imported), as_json)


def _print_pin(dataset: Dataset, as_json: bool) -> None:
    path, sha256 = dataset.path, dataset.ref.sha256
    size = sum(file.stat().st_size for file in (path.rglob("*.json") if path.is_dir() else [path]))
    facts = {"dataset": dataset.ref.name, "path": str(path), "size": size, "sha256": sha256}
    emit(facts, [Paragraph(f"{path} matches its pin: {size:,} bytes, sha256 {sha256}.")], as_json)
