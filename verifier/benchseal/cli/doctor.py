import click

from benchseal.cli.shared import emit, json_option
from benchseal.commands.doctor import examine
from benchseal.reporting.blocks import Table


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Say what this machine can do, and how to get what it lacks. Downloads nothing and calls no model."""
    checks = examine()
    rows = [(name, "yes" if check.ok else "no", check.detail) for name, check in checks.items()]
    emit(checks, [Table(("", "ready", "detail"), rows)], as_json)
