"""A folder that holds several runs under one id, one seed and one budget: a matrix, or the rounds of a run."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from benchseal.base import storage
from benchseal.base.console import say
from benchseal.gateway.record import charged_in, usage_in
from benchseal.model import Stored
from benchseal.running import resume
from benchseal.running.plan import Plan
from benchseal.spec import RunSpec
from benchseal.stored.folder import holding

_RECORD = "series.json"

IdentityIn = Callable[[Path, Mapping[str, str]], Mapping[str, object]]
"""The identity that a command has as the continuation of the series in that folder, which has that identity."""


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
def new_or_resumed_series(
    plan: Plan, name: str, identity: Mapping[str, object], upgraded: IdentityIn | None = None
) -> Iterator[Series]:
    """A new folder, or the one that `--resume` finds. `name` starts its id if the plan has none.

    `upgraded` is for an identity that holds things which an upgrade changes.
    """
    spec = plan.spec
    if not (series := _to_resume(spec, upgraded or (lambda *_: identity)) if spec.resume else None):
        series = Series(spec.runs_root / (spec.run_id or resume.new_run_id(name)), plan.seed)
        resume.check_free(series.path)
        storage.save(series.path / _RECORD, SeriesRecord(seed=plan.seed, identity=_as_text(identity)))
    with holding(series.path / ".series.lock"):
        yield series


def _as_text(identity: Mapping[str, object]) -> dict[str, str]:
    return {key: str(value) for key, value in identity.items()}


def _to_resume(spec: RunSpec, identity: IdentityIn) -> Series | None:
    refusals = []
    for path, stored in resume.readable(spec, _RECORD, lambda path: storage.load(path, SeriesRecord)).items():
        wanted = _as_text(identity(path.parent, stored.identity))
        before = dict.fromkeys(wanted, "None") | stored.identity  # an earlier release knew fewer flags
        seed = stored.seed if spec.seed is None else spec.seed
        if not (changed := resume.changes({**before, "seed": stored.seed}, {**wanted, "seed": seed})):
            return Series(path.parent, stored.seed)
        if spec.run_id or stored.identity.keys() & wanted.keys():
            refusals.append(resume.cannot_resume(path.parent, changed))
    if refusals:
        raise refusals[0]
    say(resume.NOTHING_TO_RESUME)
    return None


def records_of_calls(run: Path) -> list[Path]:
    return [*run.glob("attempts/*/*/calls.jsonl"), *run.glob("judges/*/calls.jsonl")]


def within_budget(plan: Plan, spent_elsewhere: Sequence[Path]) -> Plan:
    """The plan with only that part of its budget which the calls on those records have left."""
    if (cap := plan.spec.budget) is None or not any(path.exists() for path in spent_elsewhere):
        return plan
    if (spent := usage_in(spent_elsewhere)).requests and spent.cost_usd is None:
        left = 0.0
        say("The cost of an earlier call is unknown, so none of the budget is certain to be left.")
    else:
        left = max(0.0, round(cap - charged_in(spent_elsewhere), 10))
        say(f"Of the budget of ${cap:g}, ${left:g} is left for the next step.")
    return replace(plan, spec=plan.spec.model_copy(update={"budget": left}))
