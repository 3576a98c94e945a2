"""A folder that holds several runs under one id, one seed and one budget: a matrix, or the rounds of a run."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import Field

from benchseal.base import storage
from benchseal.execution.harness.secret_settings import refuse_secrets
from benchseal.gateway.ledger import Ledger
from benchseal.model import Stored
from benchseal.running import resume
from benchseal.running.budget import continued_ledger, records_of_calls
from benchseal.running.plan import Destination, Plan
from benchseal.stored import migrations
from benchseal.stored.folder import RunFolder, holding

_RECORD = "series.json"

IdentityIn = Callable[[Path, Mapping[str, str]], dict[str, str]]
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

    def spend_off_the_record(self, dollars: float) -> None:
        """Count and store the cost of a call that is on no record, so that it still counts after a kill."""
        record = storage.load(self.path / _RECORD, SeriesRecord)
        total = record.spent_off_the_record + dollars
        storage.save(self.path / _RECORD, record.model_copy(update={"spent_off_the_record": total}))
        self.ledger.spent += dollars


@contextmanager
def new_or_resumed_series(
    plan: Plan, name: str, identity: dict[str, str], upgraded: IdentityIn | None = None
) -> Iterator[Series]:
    """Hold the lock on a new folder, or on the one that `--resume` finds. `name` starts its id if the plan has none.

    `upgraded` is for an identity that holds things which an upgrade changes.
    """
    destination, begun = plan.destination, _changed_series(plan, upgraded or (lambda *_: identity))
    if not (path := resume.first_unchanged(begun) if destination.resume else None):
        path = destination.runs_root / (destination.run_id or resume.new_run_id(name))
        resume.check_free(path)
        refuse_secrets(plan.harness.settings)
        storage.save(path / _RECORD, SeriesRecord(seed=plan.seed, identity=identity))
    with holding(path / ".series.lock"):
        record = storage.load(path / _RECORD, SeriesRecord)
        stored = migrations.budget_of_series(path) if record.budget is None else record.budget
        ledger = continued_ledger(plan.calls.budget, stored, _records_in(path), record.spent_off_the_record)
        if ledger.cap != record.budget:
            storage.save(path / _RECORD, record.model_copy(update={"budget": ledger.cap}))
        yield Series(path, record.seed, ledger)


def _changed_series(plan: Plan, identity: IdentityIn) -> Iterator[tuple[Path, list[str]]]:
    """Each series of this kind that could be resumed, with how the command differs from it."""
    found = resume.readable(plan.destination, _RECORD, lambda path: storage.load(path / _RECORD, SeriesRecord))
    for path, stored in found.items():
        wanted = identity(path, stored.identity)
        if plan.destination.run_id or stored.identity.keys() & wanted.keys():
            before = dict.fromkeys(wanted, "None") | stored.identity  # a flag that it does not name was not given
            yield path, resume.changes(before, wanted, stored.seed, plan.spec.seed)


def _records_in(series: Path) -> list[Path]:
    """The records of all its calls, each once. When rounds end, the folder takes a copy of the chosen one's."""
    runs = [run.parent for depth in ("*", "*/*", "rounds/*/*") for run in series.glob(f"{depth}/run.json")]
    if (series / "run.json").exists():
        copied = [series / f"rounds/{point.round}/train" for point in RunFolder(series).record.rounds if point.chosen]
        runs = [series, *(run for run in runs if run not in copied)]
    return [*series.glob("rounds/*/improver/calls.jsonl"), *(path for run in runs for path in records_of_calls(run))]
