"""A folder that holds several runs under one id, one seed and one budget: a matrix, or the rounds of a run."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import Field

from benchseal.base import storage
from benchseal.base.console import say
from benchseal.execution.harness.secret_settings import refuse_secrets
from benchseal.gateway.ledger import Ledger
from benchseal.model import Stored
from benchseal.running import resume
from benchseal.running.budget import continued_ledger, records_of_calls
from benchseal.running.plan import Destination, Plan
from benchseal.stored import migrations
from benchseal.stored.folder import RunFolder, holding

_RECORD = "series.json"

IdentityIn = Callable[[Path, Mapping[str, str]], Mapping[str, object]]
"""The identity that a command has as the continuation of the series in that folder, which has that identity."""


class SeriesRecord(Stored):
    """series.json"""

    seed: int
    identity: dict[str, str]  # what must stay the same for it to be resumed
    budget: float | None = None
    spent_off_the_record: float = Field(0, ge=0)  # by guarantees, which keep no calls.jsonl


@dataclass(frozen=True)
class Series:
    path: Path
    seed: int
    ledger: Ledger

    def member(self, plan: Plan, name: str = "") -> Plan:
        """The plan as the run at `name` in this folder, which it resumes if that is there."""
        run = self.path / name
        destination = Destination(
            self.path.parent, run.relative_to(self.path.parent).as_posix(), resume=(run / "run.json").exists()
        )
        placed = replace(plan, destination=destination, seed=self.seed, earlier=plan.earlier.preferring(name))
        return placed.charged_to(self.ledger)

    @contextmanager
    def spending_off_the_record(self) -> Iterator[Ledger]:
        """A ledger under the same cap, for work that keeps no record of calls. Its cost is stored when it ends."""
        own = Ledger(self.ledger.cap)
        own.spent = self.ledger.spent
        try:
            yield own
        finally:
            record = storage.load(self.path / _RECORD, SeriesRecord)
            total = record.spent_off_the_record + own.spent - self.ledger.spent
            storage.save(self.path / _RECORD, record.model_copy(update={"spent_off_the_record": max(total, 0.0)}))
            self.ledger.spent = own.spent


@contextmanager
def new_or_resumed_series(
    plan: Plan, name: str, identity: Mapping[str, object], upgraded: IdentityIn | None = None
) -> Iterator[Series]:
    """Hold the lock on a new folder, or on the one that `--resume` finds. `name` starts its id if the plan has none.

    `upgraded` is for an identity that holds things which an upgrade changes.
    """
    destination = plan.destination
    if not (path := _to_resume(plan, upgraded or (lambda *_: identity)) if destination.resume else None):
        path = destination.runs_root / (destination.run_id or resume.new_run_id(name))
        resume.check_free(path)
        refuse_secrets(plan.harness.settings)
        storage.save(path / _RECORD, SeriesRecord(seed=plan.seed, identity=_as_text(identity)))
    with holding(path / ".series.lock"):
        record = storage.load(path / _RECORD, SeriesRecord)
        stored = migrations.budget_of_series(path) if record.budget is None else record.budget
        ledger = continued_ledger(plan.calls.budget, stored, _records_in(path))
        ledger.spent += record.spent_off_the_record
        if ledger.cap != record.budget:
            storage.save(path / _RECORD, record.model_copy(update={"budget": ledger.cap}))
        yield Series(path, record.seed, ledger)


def _as_text(identity: Mapping[str, object]) -> dict[str, str]:
    return {key: str(value) for key, value in identity.items()}


def _to_resume(plan: Plan, identity: IdentityIn) -> Path | None:
    refusals = []
    found = resume.readable(plan.destination, _RECORD, lambda path: storage.load(path, SeriesRecord))
    for path, stored in found.items():
        wanted = _as_text(identity(path.parent, stored.identity))
        before = dict.fromkeys(wanted, "None") | stored.identity  # an earlier release knew fewer flags
        seed = stored.seed if plan.spec.seed is None else plan.spec.seed
        if not (changed := resume.changes({**before, "seed": stored.seed}, {**wanted, "seed": seed})):
            return path.parent
        if plan.destination.run_id or stored.identity.keys() & wanted.keys():
            refusals.append(resume.cannot_resume(path.parent, changed))
    if refusals:
        raise refusals[0]
    say(resume.NOTHING_TO_RESUME)
    return None


def _records_in(series: Path) -> list[Path]:
    """The records of all its calls, each once. When rounds end, the folder takes a copy of the chosen one's."""
    runs = [run.parent for depth in ("*", "*/*", "rounds/*/*") for run in series.glob(f"{depth}/run.json")]
    if (series / "run.json").exists():
        copied = [series / f"rounds/{point.round}/train" for point in RunFolder(series).record.rounds if point.chosen]
        runs = [series, *(run for run in runs if run not in copied)]
    return [*series.glob("rounds/*/improver/calls.jsonl"), *(path for run in runs for path in records_of_calls(run))]
