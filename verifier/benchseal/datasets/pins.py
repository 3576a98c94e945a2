"""Find a dataset's files, fetch them if need be, and refuse any bytes but the pinned ones."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from benchseal import limits
from benchseal.base import locations, storage
from benchseal.base.console import say
from benchseal.base.download import BlobPin, download, fetched
from benchseal.base.textfiles import json_items, parse_json, read_text
from benchseal.benchmarks.registry import find_benchmark
from benchseal.datasets.manifest import MANIFEST, Manifest
from benchseal.errors import BenchsealError, UsageError
from benchseal.model import Pin

_ALWAYS_HASHED_BYTES = 16 * limits.MB


class PinError(BenchsealError):
    """The data is not what its manifest says, so no number may come from it."""


@dataclass(frozen=True)
class PinnedFiles:
    """A dataset's one file, or its folder. A folder's sha256 is that of a list of its JSON files and their hashes."""

    manifest: Manifest
    folder: Path  # the manifest's
    may_download: bool = True

    @property
    def dataset(self) -> str:
        return self.manifest.name

    @property
    def is_one_file(self) -> bool:
        return find_benchmark(self.manifest.benchmark).is_one_file

    @property
    def path(self) -> Path:
        manifest = self.manifest
        if not manifest.url:
            return self.folder / (manifest.file if self.is_one_file or "file" in manifest.model_fields_set else "")
        if manifest.folder_variable:
            return _own_folder(manifest) / manifest.file
        return locations.data(f"{manifest.benchmark}/{manifest.file}")

    @cached_property
    def names(self) -> list[str]:
        if self.is_one_file:
            return [""]
        if not (self.manifest.files or self.path.is_dir()):
            raise UsageError(f"{self.path} is not a folder. Check `file` and `benchmark` in {MANIFEST}.")
        found = (path.relative_to(self.path).as_posix() for path in self.path.rglob("[!.]*.json") if path.is_file())
        return sorted(self.manifest.files or found)

    @property
    def missing(self) -> list[str]:
        """The files that have not been downloaded yet."""
        if self.manifest.files:
            return [name for name in self.names if not locations.data(self._download_name(name)).exists()]
        return [self.path.name] if self.manifest.url and not self.path.exists() else []

    def document(self, name: str) -> Any:
        path = self.open(name)
        return parse_json(read_text(path, limits.RESULTS_BYTES), str(path))

    def items(self, name: str) -> Iterator[Any]:
        return json_items(self.open(name))

    def open(self, name: str) -> Path:
        """A file that has a pin of its own is fetched and checked here, so that only those in use are needed."""
        if not (pin := self.manifest.files.get(name)):
            return self.path / name
        if not (self.may_download or locations.data(self._download_name(name)).exists()):
            raise BenchsealError(f"{name} of {self.dataset} has not been downloaded.")
        url = f"{self.manifest.url}/{name}"
        whole = BlobPin(url=url, git_blob=pin) if isinstance(pin, str) else Pin(url=url, size=pin[0], sha256=pin[1])
        return fetched(whole, self._download_name(name))

    def check(self, *, afresh: bool = False) -> None:
        """A large file is hashed again only if the system shows that it was touched, or `afresh`."""
        manifest, path = self.manifest, self.path
        if self.is_one_file:
            if manifest.url and manifest.size and not path.exists():
                download(Pin(url=manifest.url, size=manifest.size, sha256=manifest.sha256), path)
                fetch_errata(manifest)
            found, size = _sha256_of(path, afresh), path.stat().st_size
        else:
            pins = {name: pin if isinstance(pin, str) else pin[1] for name, pin in manifest.files.items()}
            listing = "".join(f"{pins.get(name) or _sha256_of(path / name, afresh)}  {name}\n" for name in self.names)
            found, size = storage.sha256(listing), None
        if found != manifest.sha256.lower() or (size is not None and manifest.size not in (None, size)):
            raise _mismatch(manifest, path, size, found)

    def _download_name(self, name: str) -> str:
        return f"{self.manifest.benchmark}/{self.manifest.file}/{name}"


def errata_path(manifest: Manifest) -> Path:
    return _own_folder(manifest) / "audit-errors.json"


def fetch_errata(manifest: Manifest) -> None:
    if manifest.errata and not errata_path(manifest).exists():
        try:
            download(manifest.errata, errata_path(manifest))
        except BenchsealError as error:
            say(f"Going on without the optional errata. {error}")


def _own_folder(manifest: Manifest) -> Path:
    chosen = os.environ.get(manifest.folder_variable or "")
    return Path(chosen).expanduser().absolute() if chosen else locations.cache() / manifest.name


def _sha256_of(path: Path, afresh: bool) -> str:
    try:
        status = path.stat()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if not path.is_file():
        raise UsageError(f"{path} is not a file. Check `file` and `benchmark` in {MANIFEST}.")
    if status.st_size > limits.DATASET_BYTES:
        raise UsageError(f"{path} is larger than the limit of {limits.in_words(limits.DATASET_BYTES)}. Split it.")
    if status.st_size <= _ALWAYS_HASHED_BYTES:
        return storage.sha256_of_file(path)
    state = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    note = locations.cache() / "hashes" / storage.sha256(str(state))
    if not afresh and note.is_file() and len(known := note.read_text(encoding="ascii", errors="replace")) == 64:
        return known
    found = storage.sha256_of_file(path)
    with suppress(BenchsealError):
        storage.write(note, found)
    return found


def _mismatch(manifest: Manifest, path: Path, size: int | None, found: str) -> PinError:
    if not manifest.sha256:
        return PinError(f'{path} is not pinned. Add this line to {MANIFEST}: sha256 = "{found}"')
    has, pinned = (f"{number:,} bytes with " if number else "" for number in (size, size and manifest.size))
    remedy = (
        f"Delete it and run `benchseal data download --dataset {manifest.name}`."
        if manifest.url
        else f"Restore it or, if the change is meant, put the new hash in {MANIFEST}."
    )
    return PinError(
        f"{path} is not the pinned {'folder' if size is None else 'file'}, so nothing was scored. "
        f"It has {has}sha256 {found}; the pin is {pinned}sha256 {manifest.sha256}. {remedy}"
    )
