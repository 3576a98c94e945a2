"""Verdicts on the controls' answers. Those answers are the same in every run, so one run pays and the others reuse."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from benchseal.base import locations, storage
from benchseal.errors import BenchsealError
from benchseal.judging.graders import Grader
from benchseal.judging.judge import Judgement
from benchseal.model import Stored


class _Kept(Stored):
    judgements: dict[str, Judgement]


def reusable(grader: Grader) -> dict[str, Judgement]:
    """By the digest of their case. What is missing or damaged is asked again."""
    with suppress(BenchsealError):
        return storage.load(_path(grader), _Kept).judgements
    return {}


def keep(grader: Grader, judgements: Mapping[str, Judgement]) -> None:
    """Only for verdicts that this server has just given: those in a run's folder could have come from anywhere."""
    if not grader.shares_verdicts:
        return
    path = _path(grader)
    with suppress(BenchsealError, OSError), FileLock(path.with_suffix(".lock")):
        storage.save(path, _Kept(judgements={**judgements, **reusable(grader)}))


def _path(grader: Grader) -> Path:
    """The server counts, since two servers can give one name to different models."""
    identity = storage.sha256(f"{grader.provider.server} {grader.judge.identity}")
    return locations.cache() / "control-verdicts" / f"{identity[:32]}.json"
