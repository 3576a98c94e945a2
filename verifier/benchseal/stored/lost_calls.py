"""Notice that a run's records of calls hold less than its report once counted."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import orjson

from benchseal.base import storage
from benchseal.base.words import count
from benchseal.gateway.usage import Usage
from benchseal.model import Stored
from benchseal.scoring.judged import JudgeResult
from benchseal.scoring.report import Report
from benchseal.stored.folder import RunFolder


class CountedCalls(Stored):
    """counted.json. It is written only once calls are missing, so that a rebuilt report does not forget them."""

    requests: dict[str, int]  # by who made them


def lost_calls(folder: RunFolder, usage: Usage, judges: Sequence[JudgeResult]) -> tuple[str, ...]:
    """What to say where the usage of the harness or a judge, which is summed from the records, falls short."""
    return tuple(
        f"A calls.jsonl was cut or removed: {caller} made {count(before, 'call')}, and the records now hold {now:,}. "
        "The totals of calls, tokens and cost are too low."
        for caller, (before, now) in _shortfalls(folder, usage, judges).items()
    )


def remember_lost_calls(folder: RunFolder, report: Report) -> None:
    if counted := {caller: before for caller, (before, _) in _shortfalls(folder, report.usage, report.judges).items()}:
        storage.save(folder.path / "counted.json", CountedCalls(requests=counted))


def _shortfalls(folder: RunFolder, usage: Usage, judges: Sequence[JudgeResult]) -> dict[str, tuple[int, int]]:
    path = folder.path / "counted.json"
    earlier = [storage.load(path, CountedCalls).requests if path.exists() else {}]
    with suppress(OSError, ValueError, LookupError, TypeError):  # a damaged report must still be rebuilt
        earlier.append(_requests(orjson.loads((folder.path / "report.json").read_bytes())))
    found = [judge.model_dump(include={"model", "prompt", "usage"}) for judge in judges]
    return {
        caller: (before, now)
        for caller, now in _requests({"usage": usage.model_dump(), "judges": found}).items()
        if (before := max(counted.get(caller, 0) for counted in earlier)) > now
    }


def _requests(report: dict[str, Any]) -> dict[str, int]:
    requests = Counter({"the harness": int(report["usage"]["requests"])})
    for judge in report["judges"]:
        requests[f"the judge {judge['model']} (prompt {judge['prompt']['sha256'][:8]})"] += judge["usage"]["requests"]
    return requests
