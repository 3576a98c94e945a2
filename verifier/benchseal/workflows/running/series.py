"""A folder that holds several runs under one id, one seed and one budget: a matrix, or the rounds of a run."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from benchseal import storage
from benchseal.console import say
from benchseal.model import RunSpec, Stored
from benchseal.workflows.running import claim
from benchseal.workflows.running.plan import Plan

_RECORD = "series.json"


class SeriesRecord(Stored):
    """series.json"""

    seed: int
    identity: dict[str, str]  # what must stay the same for it to be resumed


@dataclass(frozen=True)
class Series:
    path: Path
    seed: int

    def member(self, plan: Plan, name: str) -> Plan:
        """The plan as the run at `name` in this folder, which it resumes if that is there."""
        place = {"run_id": f"{self.path.name}/{name}", "resume": (self.path / name / "run.json").exists()}
        return replace(plan, spec=plan.spec.model_copy(update=place), seed=self.seed)


@contextmanager
def claimed_series(plan: Plan, name: str, identity: Mapping[str, object]) -> Iterator[Series]:
    """A new folder, or the one that `--resume` finds. `name` starts its id if the plan has none."""
    spec = plan.spec
    wanted = SeriesRecord(seed=plan.seed, identity={key: str(value) for key, value in identity.items()})
    if not (series := _to_resume(spec, wanted) if spec.resume else None):
        series = Series(spec.runs_root / (spec.run_id or claim.new_run_id(name)), plan.seed)
        claim.check_free(series.path)
        storage.save(series.path / _RECORD, wanted)
    with claim.holding(series.path / ".series.lock"):
        yield series


def _to_resume(spec: RunSpec, wanted: SeriesRecord) -> Series | None:
    refusals = []
    for path in claim.latest_first(spec, _RECORD):
        stored = storage.load(path, SeriesRecord)
        seed = stored.seed if spec.seed is None else spec.seed
        if not (changed := claim.changes({**stored.identity, "seed": stored.seed}, {**wanted.identity, "seed": seed})):
            return Series(path.parent, stored.seed)
        if spec.run_id or stored.identity.keys() & wanted.identity.keys():
            refusals.append(claim.cannot_resume(path.parent, changed))
    if refusals:
        raise refusals[0]
    say(claim.NOTHING_TO_RESUME)
    return None
