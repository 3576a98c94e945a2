"""What a run may gain when it is resumed: a model or a store for lack of which it failed, and calls to reuse."""

from benchseal.base import storage
from benchseal.model import Attempt
from benchseal.stored.folder import RunFolder, RunRecord

_MAY_BE_ADDED = ("backend", "model", "memory_backend", "memory_model", "embedding_model", "services")


def additions(run: RunFolder, wanted: RunRecord) -> dict[str, object]:
    """The models and stores that are named now and were not then. Only a run that failed at every ingest gains any."""
    added = {name: now for name in _MAY_BE_ADDED if (now := getattr(wanted, name)) and not getattr(run.record, name)}
    attempts = [storage.load(path, Attempt) for path in run.path.glob("attempts/*/*/attempt.json") if added]
    never_ready = all(not attempt.primed and attempt.answer_seconds is None for attempt in attempts)
    return added if attempts and never_ready else {}


def take_additions(run: RunFolder, wanted: RunRecord) -> RunFolder:
    """Put them on record, and forget the attempts that failed without them."""
    if added := additions(run, wanted):
        for path in run.path.glob("attempts/*/*/attempt.json"):
            path.unlink()
    return amend(run, **added, reused_calls=run.record.reused_calls or wanted.reused_calls)


def amend(run: RunFolder, **changes: object) -> RunFolder:
    """Change run.json, if these values differ from it. Returns the folder with its new record."""
    stored = RunFolder(run.path).record
    if (record := stored.model_copy(update=changes)) != stored:
        storage.save(run.path / "run.json", record)
    return RunFolder(run.path)
