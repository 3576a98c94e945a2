import click

from benchseal.base.console import say
from benchseal.cli.shared import comma_separated, dataset_option, emit, json_option, presentation_option
from benchseal.commands.control import control_fault, run_control
from benchseal.reporting.blocks import Paragraph
from benchseal.reporting.sections import summary_blocks


@click.command()
@click.option("--noop", is_flag=True, help="Answer nothing. Must score exactly 0.")
@click.option("--oracle", is_flag=True, help="Give the gold answers. Must score exactly 1.")
@click.option("--refuse", is_flag=True, help="Decline every question.")
@click.option("--blind", is_flag=True, help="Answer from the questions alone.")
@click.option("--task-id", "tasks", multiple=True, callback=comma_separated, metavar="ID", help="[default: all]")
@dataset_option
@presentation_option
@click.option("--harbor-by-default", is_flag=True, hidden=True, help="What data/datasets/locomo/control.py adds.")
@json_option
def control(
    tasks: tuple[str, ...],
    dataset: str,
    presentation: str | None,
    harbor_by_default: bool,
    as_json: bool,
    **controls: bool,
) -> None:
    """Put a control through the verifier that scores every run."""
    chosen = [name for name, given in controls.items() if given]
    if len(chosen) != 1:
        raise click.UsageError("Give exactly one of --noop, --oracle, --refuse and --blind.")
    report = run_control(chosen[0], dataset, tasks, presentation, harbor_by_default)
    if fault := control_fault(chosen[0], report):
        say(fault)
    blocks = list(summary_blocks(report, None))
    if report.benchmark.is_judged:
        by_rule = "This checks the rules alone. A judged run puts the controls through its judge, and shows them."
        blocks.insert(1, Paragraph(by_rule, "warning"))
    emit(report, blocks, as_json, holds=not fault)
