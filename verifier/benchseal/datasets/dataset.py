"""Open a dataset, and select from it the questions that a result covers."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from benchseal.base import locations, storage
from benchseal.benchmarks.benchmark import Benchmark
from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.benchmarks.reading import Remarks
from benchseal.benchmarks.registry import DEFAULT, find_benchmark
from benchseal.datasets.cache import cached_keys, tasks_folder
from benchseal.datasets.manifest import BenchmarkName, Manifest, find_manifest, is_bundled, is_bundled_name
from benchseal.datasets.pins import PinError, PinnedFiles
from benchseal.errors import BenchsealError, UsageError, unknown
from benchseal.model import Conversation, Value


class DatasetRef(Value):
    """How a stored result names its data."""

    name: str
    title: str
    sha256: str
    benchmark: BenchmarkName = DEFAULT


@dataclass(frozen=True)
class Dataset:
    manifest: Manifest
    folder: Path
    path: Path
    keys: tuple[AnswerKey, ...]
    questions_only: bool = False  # its conversations are not at hand, and read as empty

    @cached_property
    def ref(self) -> DatasetRef:
        name, title, sha256 = self.manifest.name, self.manifest.title, self.manifest.sha256.lower()
        return DatasetRef(name=name, title=title or name, sha256=sha256, benchmark=self.manifest.benchmark)

    @property
    def benchmark(self) -> Benchmark:
        return find_benchmark(self.manifest.benchmark)

    @property
    def private(self) -> list[Path]:
        """The places that hold its answers. Another download of the same benchmark may hold them too."""
        return [
            self.path,
            self.folder,
            tasks_folder(),
            *(home / self.benchmark.name for home in locations.data_homes()),
        ]

    @cached_property
    def _by_name(self) -> dict[str, AnswerKey]:
        return {name: key for key in self.keys for name in (key.task_id, key.sample_id)}

    def key(self, task: str) -> AnswerKey:
        """The key of `locomo/conv-26`, or of `conv-26` for short."""
        if key := self._by_name.get(task):
            return key
        raise unknown("task", task, [key.task_id if "/" in task else key.sample_id for key in self.keys])

    def question(self, question_id: str) -> tuple[AnswerKey, Gold]:
        """The question `conv-26/37`. The only question of a task also goes by the task's id."""
        if (key := self._by_name.get(question_id)) and len(key.golds) == 1:
            return key, key.golds[0]
        task, _, index = question_id.rpartition("/")
        if not (task and index.isdecimal() and len(index) < 10):
            raise UsageError(f"'{question_id}' is not a question id. Write it as {self.keys[0].sample_id}/0.")
        key = self.key(task)
        if int(index) >= len(key.golds):
            raise UsageError(f"{key.sample_id} has no question {index}. Choose from 0 to {len(key.golds) - 1}.")
        return key, key.golds[int(index)]

    def fetch(self, keys: Sequence[AnswerKey]) -> None:
        """Where tasks have files of their own, download and check those now, so that no fault waits for mid-run."""
        for key in () if self.benchmark.is_one_file else keys:
            key.load()

    def select(
        self, tasks: Sequence[str] = (), questions: Sequence[str] = (), limit: int | None = None
    ) -> tuple[AnswerKey, ...]:
        """Keys in the dataset's order, narrowed to the given questions and to the first `limit` of each task."""
        chosen = {self.key(task).task_id for task in tasks}
        if len(chosen) == 1:
            questions = [f"{tasks[0]}/{name}" if name.isdecimal() else name for name in questions]
        wanted = {(key.task_id, gold.index) for key, gold in map(self.question, questions)}
        if chosen and (outside := sorted({task_id for task_id, _ in wanted} - chosen)):
            raise UsageError(f"--questions names {outside[0]}, which --tasks leaves out. Drop one of the two.")
        narrowed = (
            replace(key, golds=tuple(g for g in key.golds if not wanted or (key.task_id, g.index) in wanted)[:limit])
            for key in self.keys
            if not chosen or key.task_id in chosen
        )
        return tuple(key for key in narrowed if key.golds)


def open_dataset(reference: str, *, afresh: bool = False) -> Dataset:
    """A dataset by name or folder, with its pin checked. Conversations are read when they are needed."""
    manifest, folder = find_manifest(reference)
    files, benchmark = PinnedFiles(manifest, folder), find_benchmark(manifest.benchmark)
    files.check(afresh=afresh)
    if benchmark.is_one_file:
        keys = cached_keys(files, benchmark)
    else:
        keys = tuple(benchmark.read(files, Remarks(refuse=str(files.path))))
    dataset = Dataset(manifest, folder, files.path, keys)
    if not is_bundled(folder):
        # Stored results hold no paths, so the cache remembers where these bytes were last seen.
        with suppress(BenchsealError):
            storage.write(_last_seen(dataset.ref), bytes(folder))
    return dataset


def open_questions(reference: str) -> Dataset:
    """For marking other people's answers, which needs no large download."""
    manifest, folder = find_manifest(reference)
    if not (manifest.questions_from or manifest.files):
        return open_dataset(reference)
    keys = tuple(
        AnswerKey(
            f"{manifest.name}/{key.sample_id}",
            tuple(replace(gold, cited=(), evidence=(), evidence_sessions=(), date=None) for gold in key.golds),
            lambda: Conversation((), ()),
        )
        for key in open_dataset(manifest.questions_from or reference).keys
    )
    return Dataset(manifest, folder, PinnedFiles(manifest, folder).path, keys, questions_only=True)


def keys_at_hand(name: str) -> tuple[AnswerKey, ...]:
    """A dataset's questions, or none if they would have to be downloaded or are kept in a smaller dataset."""
    files = PinnedFiles(*find_manifest(name), may_download=False)
    if files.is_one_file:
        return () if files.missing or files.manifest.questions_from else open_dataset(name).keys
    try:
        return tuple(find_benchmark(files.manifest.benchmark).read(files, Remarks(refuse=str(files.path))))
    except BenchsealError:
        return ()


def reopen_dataset(ref: DatasetRef, reference: str | None = None, *, questions_only: bool = False) -> Dataset:
    """The very data that a stored result was made with."""
    find_benchmark(ref.benchmark)  # a missing package is the first thing to mend
    if reference is None and not is_bundled_name(ref.name, ref.benchmark):
        note = _last_seen(ref)
        reference = note.read_bytes().decode(errors="surrogateescape") if note.is_file() else None
        if reference is None or not Path(reference).is_dir():
            raise UsageError(f"This result is for the dataset '{ref.name}'. Give its folder with --dataset.")
    dataset = (open_questions if questions_only else open_dataset)(reference or ref.name)
    if (dataset.ref.name, dataset.ref.sha256) != (ref.name, ref.sha256):
        raise PinError(
            f"This result is for the dataset '{ref.name}' with sha256 {ref.sha256}, but {dataset.path} is "
            f"'{dataset.ref.name}' with sha256 {dataset.ref.sha256}. Give the right folder with --dataset."
        )
    return dataset


def _last_seen(ref: DatasetRef) -> Path:
    return locations.cache() / "datasets" / storage.sha256(f"{ref.name} {ref.sha256}")
