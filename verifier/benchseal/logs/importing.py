"""Write a pinned dataset from chat logs, one user at a time."""

import re
import tempfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import orjson
import tomli_w

from benchseal import limits
from benchseal.base import storage
from benchseal.base.console import progress
from benchseal.benchmarks.reading import TASK_NAME, UNDATED
from benchseal.datasets.manifest import MANIFEST, Manifest, bundled_names
from benchseal.errors import UsageError
from benchseal.logs.fields import Meaning, look_alikes
from benchseal.logs.own_questions import OwnQuestions
from benchseal.logs.planted_facts import PlantedFacts
from benchseal.logs.sources import LogOptions, Logs, open_logs
from benchseal.logs.times import DateOrder
from benchseal.model import Value

RENAMED_USERS = "users.json"

QuestionSource = OwnQuestions | PlantedFacts


class Imported(Value):
    """What `data import` read, left out and wrote."""

    dataset: str
    path: str
    benchmark: str
    sha256: str
    seed: int | None
    forms: tuple[str, ...]
    fields: dict[Meaning, tuple[str, ...]]
    dates: DateOrder | None
    users: int
    sessions: int
    messages: int
    undated_sessions: int
    renamed_users: int
    look_alike_users: tuple[tuple[str, ...], ...]
    short_histories: int  # with room for fewer facts than were asked for
    questions: int
    categories: dict[str, int]
    left_out: dict[str, int]


def import_logs(references: Sequence[str], output: Path, options: LogOptions, source: QuestionSource) -> Imported:
    """Write the dataset. Its folder appears whole, or not at all."""
    with _draft_of(output) as draft, open_logs(references, options, draft.parent) as logs:
        if isinstance(source, OwnQuestions):
            source.assign_to(logs.users)
        names = _task_names(logs.users)
        counts, categories = Counter[str](), Counter[str]()
        manifest = Manifest(name=_dataset_name(output), benchmark=source.benchmark)
        _write_list(draft / manifest.file, _tasks(logs, names, source, counts, categories))
        if not categories:
            raise UsageError("No user's history is long enough to plant a fact in. Give longer logs, or --questions.")
        pin = {"sha256": storage.sha256_of_file(draft / manifest.file), "size": (draft / manifest.file).stat().st_size}
        entries = {"name": manifest.name, "benchmark": manifest.benchmark, **pin}
        storage.write(draft / MANIFEST, f"# {source.origin}\n{tomli_w.dumps(entries)}")
        if renamed := {task: user for user, task in names.items() if task != user}:
            storage.write(draft / RENAMED_USERS, storage.to_json(renamed))
    return Imported(
        dataset=manifest.name,
        path=str(output),
        benchmark=manifest.benchmark,
        sha256=pin["sha256"],
        seed=source.seed,
        forms=logs.forms,
        fields=logs.fields,
        dates=logs.dates,
        **counts,
        look_alike_users=look_alikes(names),
        renamed_users=len(renamed),
        questions=categories.total(),
        categories=categories,
        left_out=+logs.left_out,
    )


def _tasks(
    logs: Logs, names: dict[str, str], source: QuestionSource, counts: Counter[str], categories: Counter[str]
) -> Iterator[dict[str, Any]]:
    """Each task that has a question. `counts` gets its sizes, under the names that `Imported` gives them."""
    with progress("Writing", len(names)) as advance:
        for done, (user, name) in enumerate(names.items()):
            advance(done, name)
            if (written := source.task(user, name, conversation := logs.users[user]())) is None:
                logs.left_out["unasked"] += 1
                continue
            task, asked = written
            sessions = conversation.sessions
            counts.update(users=1, sessions=len(sessions), messages=sum(len(session.turns) for session in sessions))
            counts.update(undated_sessions=sum(session.date == UNDATED for session in sessions))
            counts.update(short_histories=len(asked) < source.each)
            categories.update(asked)
            yield task


def _write_list(path: Path, items: Iterable[object]) -> None:
    with storage.replacing(path) as file:
        separator = b"[\n"
        for item in items:
            file.write(separator + orjson.dumps(item))
            separator = b",\n"
            if file.tell() > limits.DATASET_BYTES:
                limit = limits.in_words(limits.DATASET_BYTES)
                raise UsageError(f"The dataset would be larger than the limit of {limit}. Give fewer users' logs.")
        file.write(b"\n]\n")


@contextmanager
def _draft_of(output: Path) -> Iterator[Path]:
    """A folder that takes the place of `output` if the block ends well. Only its owner can read it."""
    place = output.resolve()
    if place.exists() and (not place.is_dir() or any(place.iterdir())):
        raise UsageError(f"{output} already exists, and is not an empty folder. Choose another --output.")
    nearest = next(parent for parent in place.parents if parent.exists())
    try:
        with tempfile.TemporaryDirectory(prefix=f".{place.name[:50]}-", dir=nearest) as scratch:
            (draft := Path(scratch, "dataset")).mkdir(mode=0o700)
            yield draft
            place.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(place)
    except OSError as error:
        raise storage.cannot_write(output, error) from error


def _dataset_name(output: Path) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", output.resolve().name).strip("_-")[:50] or "logs"
    return f"{name}-logs" if name.lower() in bundled_names() else name


def _task_names(users: Collection[str]) -> dict[str, str]:
    """A task's name is in every report and names a folder, so an id such as an e-mail address becomes a number."""
    uses = Counter(user.casefold() for user in users)
    free = (name for number in count(1) if (name := f"user-{number}") not in uses)
    return {user: user if TASK_NAME.fullmatch(user) and uses[user.casefold()] == 1 else next(free) for user in users}
