"""The flags that say how to find and read a result, and where to write its page."""

from collections.abc import Callable
from pathlib import Path

import click

from benchseal.cli.shared import PRESENTATIONS, OneOf

runs_root_option = click.option(
    "--runs-root",
    type=click.Path(path_type=Path),
    default="runs",
    show_default=True,
    metavar="FOLDER",
    help="Where a result is looked for by its name.",
)
html_option = click.option(
    "--html", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="Also write it as a page."
)


def _conditions(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in value for value in values):
        raise click.BadParameter("write it as FIELD=VALUE.")
    return dict(value.split("=", 1) for value in values)


_IMPORT_OPTIONS = (
    click.option("--task-id", metavar="ID", help="The conversation that a single answers.json is for."),
    click.option("--dataset", metavar="NAME|FOLDER", help="[default: a run's or bundle's own, else locomo]"),
    click.option(
        "--presentation",
        type=OneOf(PRESENTATIONS),
        help="How the questions were put.  [default: harbor for answers.json, unknown for other tools' files]",
    ),
    click.option("--prediction-field", metavar="FIELD", help="The field that holds the predicted answers."),
    click.option(
        "--where",
        multiple=True,
        callback=_conditions,
        metavar="FIELD=VALUE",
        help="Read one system's rows out of several.",
    ),
    click.option("--accept-near", is_flag=True, help="Also score rows whose question is reworded."),
    click.option(
        "--trust-ids", is_flag=True, help="Where rows have no question text, go by ids like conv-26/3, counted from 0."
    ),
)


def import_options(command: Callable[..., None]) -> Callable[..., None]:
    """The flags that make an `ImportOptions`."""
    for option in reversed(_IMPORT_OPTIONS):
        command = option(command)
    return command


def open_options(command: Callable[..., None]) -> Callable[..., None]:
    """The flags that make an `OpenOptions`."""
    return import_options(runs_root_option(command))
