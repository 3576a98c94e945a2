import click

from benchseal.cli.shared import emit, json_option
from benchseal.commands.doctor import examine
from benchseal.reporting.blocks import Block, Paragraph, Table, Verbatim


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Say what this machine can do, and how to get what it lacks.

    It starts a real sandbox and calls no model. Where Docker is the only sandbox, it pulls the default image.
    """
    checks = examine()
    rows = [(name, "yes" if check.ok else "no", check.detail) for name, check in checks.items()]
    blocks: list[Block] = [Table(("", "ready", "detail"), rows)]
    for name, check in checks.items():
        if check.commands:
            blocks += [Paragraph(f"To get {name} working, run:"), Verbatim("\n".join(check.commands))]
    emit(checks, blocks, as_json)
