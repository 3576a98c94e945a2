from typing import Any

import click

from benchseal.cli.run_options import MEMORY_FIELDS, given_flags, spec_from, spec_options
from benchseal.cli.shared import comma_separated, emit, json_option
from benchseal.reporting.blocks import Paragraph

_NAMES: dict[str, Any] = {"multiple": True, "callback": comma_separated, "metavar": "NAME,..."}


@click.command()
@spec_options("memory")
@click.option("--only", **_NAMES, help="Test only these guarantees and rates.  [default: all]")
@click.option("--allow", **_NAMES, help="Exit 0 although these are broken.")
@click.option("--seed", type=int, metavar="N", help="Fixes the invented facts.  [default: a new one]")
@spec_options(*(field for field in MEMORY_FIELDS if field not in ("memory", "timeout")))
@click.option("--jobs", type=int, metavar="N", help="Scenarios at once.  [default: one a core]")
@click.option(
    "--timeout", type=float, metavar="SECONDS", help="For each operation, not counting model calls.  [default: 60]"
)
@click.option("--dry-run", is_flag=True, help="Estimate the cost, and call no model.")
@json_option
def guarantees(only: tuple[str, ...], allow: tuple[str, ...], dry_run: bool, as_json: bool, **flags: Any) -> None:
    """Test whether a memory keeps users apart, really forgets, and loses nothing. It needs no judge and no data.

    The guarantees are isolation, similar-names, private-prompts, forget-user, forget-session, erased-from-disk,
    erased-from-prompts, durability, concurrency and no-silent-loss. The rates are stale and duplicates.
    """
    from benchseal.guarantee.plan import plan_guarantees
    from benchseal.guarantee.run import estimate_guarantees, run_guarantees
    from benchseal.guarantee.text import guarantee_blocks
    from benchseal.running.estimate import estimate_blocks

    plan = plan_guarantees(spec_from(given_flags(flags)), only, allow)
    if dry_run:
        estimate = estimate_guarantees(plan)
        emit(estimate, estimate_blocks(estimate), as_json)
    else:
        report = run_guarantees(plan, folder := plan.new_folder())
        saved = Paragraph(f"Saved in {folder}; report.html there is a page to send on.")
        emit(report, [*guarantee_blocks(report), saved], as_json, holds=report.holds)
