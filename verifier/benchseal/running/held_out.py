"""Count the measurements of held-out conversations, so that a second one never passes for the first.

The count is kept in the cache, where it outlives a run's folder and holds for every `--runs-root`. The runs under
the root count too, which covers a cache that was cleared and a folder that came from another machine.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import orjson
from filelock import FileLock

from benchseal.base import locations, storage
from benchseal.base.words import count
from benchseal.errors import UsageError
from benchseal.model import Stored, Value
from benchseal.running.plan import Plan
from benchseal.stored.folder import RunRecord


class Measurement(Value):
    run: str
    started: str
    seed: int

    @classmethod
    def of(cls, record: RunRecord) -> "Measurement":
        return cls(run=record.id, started=record.started, seed=record.seed)


class Ledger(Stored):
    """The measurements of one conversation."""

    measurements: tuple[Measurement, ...] = ()


@contextmanager
def counted(plan: Plan, record: RunRecord, path: Path) -> Iterator[RunRecord]:
    """Enter a new run, and give its record with the count. If it leaves no folder, it measured nothing."""
    this = Measurement.of(record)
    with _lock():
        number = check_unmeasured(plan) + 1
        _update(plan, lambda entries: [*entries, this])
    try:
        yield record.model_copy(
            update={"held_out_measurement": number, "notes": (*record.notes, *_notes(plan, number))}
        )
    finally:
        if not path.exists():
            with _lock():
                _update(plan, lambda entries: _without(entries, this))


def check_unmeasured(plan: Plan) -> int:
    """Refuses, unless forced, if any of the plan's conversations has been measured. Returns how often that was."""
    on_disk = [Measurement.of(record) for record in _overlapping_runs(plan) if record.held_out]
    noted = [_entries(path) for path in _ledgers(plan)]
    earlier = max(([*entries, *(run for run in on_disk if run not in entries)] for entries in noted), key=len)
    if earlier and not plan.spec.force:
        raise UsageError(
            f"The held-out pool was already measured, by the run {earlier[0].run} ({earlier[0].started}), and a "
            "second look makes it a dev pool. If that run is unfinished, give its command with --resume. "
            "To measure again, add --force: the report will count it."
        )
    return len(earlier)


def _notes(plan: Plan, number: int) -> Iterator[str]:
    if number > 1:
        yield f"This is measurement {number} of the held-out pool, forced. Only the first is an unbiased one."
    if studied := sum(not record.held_out for record in _overlapping_runs(plan)):
        yield f"Conversations of this pool were scored in {count(studied, 'earlier run')} that did not hold them out."


def _overlapping_runs(plan: Plan) -> Iterator[RunRecord]:
    tasks, root = {key.task_id for key in plan.selection.keys}, plan.destination.runs_root
    for path in sorted(path for depth in (1, 2, 3) for path in root.glob("[!.]*/" * depth + "run.json")):
        with suppress(UsageError):
            record = storage.load(path, RunRecord)
            if record.dataset.sha256 == plan.selection.dataset.ref.sha256 and not tasks.isdisjoint(record.questions):
                yield record


def _ledgers(plan: Plan) -> list[Path]:
    """Named by content, so that a conversation stays measured when the rest of its dataset changes."""
    name = plan.selection.dataset.ref.name.encode()
    return [_folder() / f"{storage.sha256(name + orjson.dumps(key.conversation))}.json" for key in plan.selection.keys]


def _entries(path: Path) -> list[Measurement]:
    return list(storage.load(path, Ledger).measurements) if path.exists() else []


def _update(plan: Plan, change: Callable[[list[Measurement]], list[Measurement]]) -> None:
    for path in set(_ledgers(plan)):
        storage.save(path, Ledger(measurements=tuple(change(_entries(path)))))


def _without(entries: list[Measurement], entry: Measurement) -> list[Measurement]:
    with suppress(ValueError):
        entries.remove(entry)
    return entries


def _folder() -> Path:
    return locations.cache() / "held-out"


def _lock() -> FileLock:
    return FileLock(_folder() / ".lock")
