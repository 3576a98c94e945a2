"""What a run may gain when it is resumed: a model or a store for lack of which it failed, and calls to reuse."""

from benchseal.base import storage
from benchseal.model import Attempt
from benchseal.stored.folder import RunFolder, RunRecord

_MAY_BE_ADDED = ("backend", "model", "memory_backend", "memory_model", "embedding_model", "services")


def with_what_it_lacked(run: RunFolder, wanted: RunRecord) -> RunRecord:
    """The run's record, with what is named now and was not then. Only a run that failed at every ingest gains any."""
    stored = run.record
    added = {
        name: getattr(wanted, name) for name in _MAY_BE_ADDED if getattr(wanted, name) and not getattr(stored, name)
    }
    if not added:
        return stored
    attempts = [storage.load(path, Attempt) for path in run.path.glob("attempts/*/*/attempt.json")]
    never_ready = all(not attempt.primed and attempt.answer_seconds is None for attempt in attempts)
    return stored.model_copy(update=added) if attempts and never_ready else stored


def add_what_it_lacked(run: RunFolder, wanted: RunRecord) -> RunFolder:
    if (record := with_what_it_lacked(run, wanted)) != run.record:
        for path in run.path.glob("attempts/*/*/attempt.json"):
            path.unlink()
    if (record := record.model_copy(update={"reused_calls": record.reused_calls or wanted.reused_calls})) != run.record:
        storage.save(run.path / "run.json", record)
    return RunFolder(run.path)
