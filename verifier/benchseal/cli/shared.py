"""Options and output that several commands have in common."""

import json
from collections.abc import Iterable
from typing import Any

import click
from pydantic_core import to_jsonable_python

from benchseal.benchmarks.registry import all_benchmarks
from benchseal.datasets.manifest import bundled_names
from benchseal.errors import suggest
from benchseal.model import DEFAULT_DATASET
from benchseal.reporting.blocks import Block


class OneOf(click.Choice[str]):
    """A choice whose error names the nearest valid value."""

    def get_invalid_choice_message(self, value: Any, ctx: click.Context | None) -> str:
        return f"'{value}'. {suggest(str(value), self.choices)}"


def comma_separated(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    items = tuple(item.strip() for value in values for item in value.split(",") if item.strip())
    if values and not items:
        raise click.BadParameter("the list is empty. Name something, or drop the flag.")
    return items


PRESENTATIONS = {name: effect for each in all_benchmarks() for name, effect in each.presentations.items()}

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document and nothing else.")
dataset_option = click.option(
    "--dataset",
    default=DEFAULT_DATASET,
    show_default=True,
    metavar="NAME|FOLDER",
    help=f"{', '.join(bundled_names())}, or your own.",
)
stored_dataset_option = click.option(
    "--dataset", metavar="NAME|FOLDER", help="Where the data is, if the result is for a dataset of your own."
)
presentation_option = click.option(
    "--presentation",
    type=OneOf(PRESENTATIONS),
    help="; ".join(f"{name} {effect}" for name, effect in PRESENTATIONS.items()) + ".  [default: open]",
)
tasks_option = click.option(
    "--tasks", multiple=True, callback=comma_separated, metavar="ID,...", help="Conversations to cover.  [default: all]"
)


def emit(result: object, blocks: Iterable[Block], as_json: bool, *, holds: bool = True) -> None:
    """Print a result one way or the other, and exit 1 if what it checked does not hold."""
    if as_json:
        click.echo(json.dumps(to_jsonable_python(result), indent=1))
    else:
        from benchseal.reporting.terminal import print_blocks

        print_blocks(blocks)
    if not holds:
        click.get_current_context().exit(1)
