"""Put several runs side by side."""

from collections.abc import Sequence

from benchseal.scoring.rollup import Rollup, roll_up
from benchseal.stored.folder import RunFolder
from benchseal.stored.reports import refresh_reports


def rollup(runs: Sequence[RunFolder], dataset: str | None = None) -> Rollup:
    """Each run's reports are rebuilt on the way. It goes by its id or, if two share one, by its path."""
    distinct = list({run.path.resolve(): run for run in runs}.values())
    ids = [run.record.id for run in distinct]
    names = ids if len(set(ids)) == len(ids) else [str(run.path) for run in distinct]
    return roll_up({name: refresh_reports(run, dataset) for name, run in zip(names, distinct, strict=True)})
