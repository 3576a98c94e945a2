"""Notice that a run's records of calls hold less than its report once counted."""

from contextlib import suppress

import orjson

from benchseal import storage
from benchseal.model import Stored, Usage
from benchseal.reporting.document import count
from benchseal.workflows.stored.run_folder import RunFolder


class CountedCalls(Stored):
    """counted.json. It is written only once calls are missing, so that a rebuilt report does not forget them."""

    requests: int


def lost_calls(folder: RunFolder, usage: Usage) -> tuple[str, ...]:
    """What to say if `usage`, which is summed from the records, falls short."""
    if (counted := _counted(folder)) <= usage.requests:
        return ()
    return (
        f"A calls.jsonl was cut or removed: of the run's {count(counted, 'call')}, the records now hold "
        f"{usage.requests:,}. The totals of calls, tokens and cost are too low.",
    )


def remember_lost_calls(folder: RunFolder, usage: Usage) -> None:
    if (counted := _counted(folder)) > usage.requests:
        storage.save(folder.path / "counted.json", CountedCalls(requests=counted))


def _counted(folder: RunFolder) -> int:
    path = folder.path / "counted.json"
    counted = storage.load(path, CountedCalls).requests if path.exists() else 0
    with suppress(OSError, ValueError, LookupError, TypeError):  # a damaged report must still be rebuilt
        return max(counted, int(orjson.loads((folder.path / "report.json").read_bytes())["usage"]["requests"]))
    return counted
