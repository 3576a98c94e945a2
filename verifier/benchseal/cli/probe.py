from pathlib import Path
from typing import Any

import click

from benchseal.cli.opening import runs_root_option
from benchseal.cli.replay import LIVE_FIELDS, SANDBOX_FIELDS, install_option
from benchseal.cli.run_options import given_flags, spec_from, spec_options
from benchseal.cli.shared import emit, json_option
from benchseal.commands.opening import OpenOptions
from benchseal.commands.pack import as_bundles
from benchseal.probe.probe import probe_blocks, probe_bundle, probe_harness
from benchseal.running.flags import with_implied_flags

_SET_BY_A_BUNDLE = ("harness", "memory", "settings", "tasks", "presentation", "delivery")


@click.command()
@click.argument("bundle", metavar="[RUN|BUNDLE]", required=False, type=click.Path(path_type=Path))
@click.option(
    "--sample", type=click.IntRange(min=1), default=100, metavar="N", help="Questions to ask.  [default: 100]"
)
@spec_options(*_SET_BY_A_BUNDLE, "dataset", *LIVE_FIELDS, *SANDBOX_FIELDS)
@install_option
@runs_root_option
@json_option
def probe(bundle: Path | None, sample: int, install: bool, runs_root: Path, as_json: bool, **flags: Any) -> None:
    """Test whether a harness, or the one in a run or a bundle, still answers when the evidence is taken away.

    Exit 1 if it knows the answers, or if it failed so that nothing shows.
    """
    given = given_flags(flags)
    if bundle and given.keys() & _SET_BY_A_BUNDLE:
        raise click.UsageError(f"{bundle} brings its own harness, settings and tasks. Drop those flags.")
    spec = with_implied_flags(spec_from(given | {"runs_root": runs_root}))
    if bundle:
        with as_bundles(bundle, OpenOptions(dataset=given.get("dataset"), runs_root=runs_root)) as (opened, *others):
            if others:
                raise click.UsageError(f"{bundle} holds several runs. Give one of them, such as {opened.name}.")
            probed = probe_bundle(opened, spec, sample, install)
    else:
        probed = probe_harness(spec, sample)
    emit(probed, probe_blocks(probed), as_json, holds=probed.conclusive and not probed.knows_answers)
