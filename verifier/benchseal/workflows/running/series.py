"""A folder that holds several runs under one id, one seed and one budget: a matrix, or the rounds of a run."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from benchseal import storage
from benchseal.console import say
from benchseal.gateway.gateway import Gateway
from benchseal.gateway.record import read_calls
from benchseal.model import RunSpec, Stored, Usage
from benchseal.workflows.judging.seats import appoint, check_seats
from benchseal.workflows.running import claim
from benchseal.workflows.running.estimate import Estimate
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


def check_access(plan: Plan) -> None:
    """Find out now, and not when its turn comes, whether a run lacks a key, a price or a judge's prompt."""
    Gateway(plan.spec).check(*plan.access.providers)
    check_seats(plan.spec, appoint(plan.spec))


def total_of(estimates: Sequence[Estimate]) -> Estimate:
    uncached = [each.uncached_cost_usd for each in estimates if each.usage.requests]
    return Estimate(
        questions=sum(each.questions for each in estimates),
        trials=max(each.trials for each in estimates),
        usage=sum((each.usage for each in estimates), Usage()),
        judge_usage=sum((each.judge_usage for each in estimates), Usage()),
        uncached_cost_usd=sum(filter(None, uncached)) if uncached and None not in uncached else None,
        notes=tuple(dict.fromkeys(note for each in estimates for note in each.notes)),
    )


def records_of_calls(run: Path) -> list[Path]:
    return [*run.glob("attempts/*/*/calls.jsonl"), *run.glob("judges/*/calls.jsonl")]


def usage_in(records: Iterable[Path]) -> Usage:
    return sum((call.usage for path in records for call in read_calls(path)), Usage())


def within_budget(plan: Plan, spent_elsewhere: Iterable[Path]) -> Plan:
    """The plan with only that part of its budget which the calls on those records have left."""
    if (cap := plan.spec.budget) is None or not (spent := usage_in(spent_elsewhere)).requests:
        return plan
    if spent.cost_usd is None:
        left = 0.0
        say("The cost of an earlier call is unknown, so none of the budget is certain to be left.")
    else:
        left = max(0.0, round(cap - spent.cost_usd, 10))
        say(f"Of the budget of ${cap:g}, ${left:g} is left for the next step.")
    return replace(plan, spec=plan.spec.model_copy(update={"budget": left}))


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
