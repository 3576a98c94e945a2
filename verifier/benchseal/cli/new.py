import shlex
from pathlib import Path

import click

from benchseal.cli.shared import emit, json_option
from benchseal.execution.harness.starter import write_starter
from benchseal.reporting.blocks import Paragraph, Verbatim


@click.group()
def new() -> None:
    """Write something to start from."""


@new.command()
@click.argument("folder", metavar="NAME", type=click.Path(path_type=Path))
@json_option
def harness(folder: Path, as_json: bool) -> None:
    """Write a small working harness into the folder NAME."""
    reference = write_starter(folder)
    command = f"benchseal run --harness {shlex.quote(reference)} --dataset sample"
    emit({"path": str(folder), "command": command}, [Paragraph(f"Wrote {folder}. Try it:"), Verbatim(command)], as_json)
