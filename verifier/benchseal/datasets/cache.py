"""Split a dataset's one file into a file for each task, once. Each is checked when it is used."""

import atexit
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path

import orjson
from pydantic import TypeAdapter

from benchseal import limits
from benchseal.base import locations, storage
from benchseal.base.console import say
from benchseal.base.threads import threads_switching_every
from benchseal.benchmarks.benchmark import Benchmark
from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.benchmarks.reading import Remarks
from benchseal.datasets.pins import PinnedFiles
from benchseal.errors import BenchsealError
from benchseal.model import Conversation

_SLOW_FROM_BYTES = 100 * limits.MB
_MOST_UNWRITTEN = 3  # conversations that wait in memory


@dataclass(frozen=True)
class _Entry:
    task_id: str
    golds: tuple[Gold, ...]
    sha256: str  # of the conversation's file, which is also its name


_ENTRIES, _CONVERSATION = TypeAdapter(list[_Entry]), TypeAdapter(Conversation)


def tasks_folder() -> Path:
    """It holds gold answers, so no sandbox may see it."""
    return locations.cache() / "tasks"


def cached_keys(file: PinnedFiles, benchmark: Benchmark) -> tuple[AnswerKey, ...]:
    """The caller has checked the file's pin."""
    folder = _writable(tasks_folder()) / f"{file.dataset}-{file.manifest.sha256.lower()[:24]}"
    index = folder / f"keys-{_reader_version(benchmark)}"
    if (entries := _read_index(index)) is None:
        entries = _split(file, benchmark, index)
    split_again = partial(_split, file, benchmark, index)
    return tuple(AnswerKey(e.task_id, e.golds, partial(_load, folder / e.sha256, split_again)) for e in entries)


def _read_index(path: Path) -> list[_Entry] | None:
    with suppress(OSError):
        digest, _, content = path.read_bytes().partition(b"\n")
        if digest == storage.sha256(content).encode():
            return _ENTRIES.validate_json(content)
    return None


def _split(file: PinnedFiles, benchmark: Benchmark, index: Path) -> list[_Entry]:
    if file.path.stat().st_size > _SLOW_FROM_BYTES:
        say(f"Reading {file.path.name} into {index.parent}. This is done once.")

    def store(task_id: str, golds: tuple[Gold, ...], content: bytes) -> _Entry:
        entry = _Entry(task_id, golds, storage.sha256(content))
        storage.write(index.with_name(entry.sha256), content, durable=False)
        return entry

    stored: list[Future[_Entry]] = []
    with threads_switching_every(0.00005), ThreadPoolExecutor(1) as writer:  # it hashes and writes on another core
        for key in benchmark.read(file, Remarks(refuse=str(file.path))):
            stored.append(writer.submit(store, key.task_id, key.golds, orjson.dumps(key.conversation)))
            if len(stored) >= _MOST_UNWRITTEN:
                stored[-_MOST_UNWRITTEN].result()
    entries = [each.result() for each in stored]
    file.check()  # it may have been changed meanwhile
    content = orjson.dumps(entries)
    storage.write(index, storage.sha256(content).encode() + b"\n" + content, durable=False)
    return entries


@lru_cache(maxsize=2)  # a task's questions come one after the other
def _load(path: Path, split_again: Callable[[], object]) -> Conversation:
    if (content := _checked(path)) is None:
        split_again()
        content = _checked(path)
    if content is None:
        raise BenchsealError(f"{path} does not keep what was written to it. Set BENCHSEAL_CACHE to another folder.")
    return _CONVERSATION.validate_json(content)


def _checked(path: Path) -> bytes | None:
    with suppress(OSError):
        if storage.sha256(content := path.read_bytes()) == path.name:
            return content
    return None


@cache
def _reader_version(benchmark: Benchmark) -> str:
    """What another release has read may differ, so the index is named by the source that made it."""
    files = [Path(__file__), *benchmark.sources]
    return storage.sha256(b"".join(path.read_bytes() for path in files))[:16]


@cache
def _writable(folder: Path) -> Path:
    """Where the cache is read-only, the tasks are kept for this command alone."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="benchseal-tasks-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
