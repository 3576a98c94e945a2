"""Find a dataset's files, fetch them if need be, and refuse any bytes but the pinned ones."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchseal import limits
from benchseal.base import locations, storage
from benchseal.base.console import say
from benchseal.base.download import download
from benchseal.base.textfiles import json_items, parse_json, read_text
from benchseal.datasets.manifest import MANIFEST, Manifest
from benchseal.errors import BenchsealError, UsageError
from benchseal.model import Pin

_ALWAYS_HASHED_BYTES = 16 * limits.MB


class PinError(BenchsealError):
    """The data is not what its manifest says, so no number may come from it."""


@dataclass(frozen=True)
class PinnedFile:
    """A dataset that is one file."""

    manifest: Manifest
    folder: Path  # the manifest's

    @property
    def dataset(self) -> str:
        return self.manifest.name

    @property
    def names(self) -> list[str]:
        return [self.manifest.file]

    @property
    def path(self) -> Path:
        return data_folder(self.manifest, self.folder) / self.manifest.file

    def document(self, name: str) -> Any:
        return parse_json(read_text(self.path, limits.RESULTS_BYTES), str(self.path))

    def items(self, name: str) -> Iterator[Any]:
        return json_items(self.path)

    def check(self, *, afresh: bool = False) -> None:
        """A large file is hashed again only if the system shows that it was touched, or `afresh`."""
        manifest, path = self.manifest, self.path
        if manifest.url and manifest.size and not path.exists():
            download(Pin(url=manifest.url, size=manifest.size, sha256=manifest.sha256), path)
            fetch_errata(manifest, self.folder)
        state = _state_of(path)
        seen = locations.cache() / "checked" / storage.sha256(f"{state} {manifest.size} {manifest.sha256}")
        if not afresh and seen.exists():
            return
        size, found = state[0], storage.sha256_of_file(path)
        if found != manifest.sha256.lower() or manifest.size not in (None, size):
            raise mismatch(manifest, path, size, found)
        if size > _ALWAYS_HASHED_BYTES:
            with suppress(BenchsealError):
                storage.write(seen, b"")


def _state_of(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if not path.is_file():
        raise UsageError(f"{path} is not a file. Check `file` and `benchmark` in {MANIFEST}.")
    if status.st_size > limits.DATASET_BYTES:
        raise UsageError(f"{path} is larger than the limit of {limits.in_words(limits.DATASET_BYTES)}. Split it.")
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_dev, status.st_ino


def data_folder(manifest: Manifest, folder: Path) -> Path:
    if not manifest.url:
        return folder
    chosen = os.environ.get(manifest.folder_variable or "")
    return Path(chosen).expanduser().absolute() if chosen else locations.cache() / manifest.name


def errata_path(manifest: Manifest, folder: Path) -> Path:
    return data_folder(manifest, folder) / "audit-errors.json"


def fetch_errata(manifest: Manifest, folder: Path) -> None:
    path = errata_path(manifest, folder)
    if manifest.url and manifest.errata and not path.exists():
        try:
            download(manifest.errata, path)
        except BenchsealError as error:
            say(f"Going on without the optional errata. {error}")


def mismatch(manifest: Manifest, path: Path, size: int, found: str) -> PinError:
    if not manifest.sha256:
        return PinError(f'{path} is not pinned. Add this line to {MANIFEST}: sha256 = "{found}"')
    pinned = f"{manifest.size:,} bytes with " if manifest.size else ""
    remedy = (
        f"Delete it and run `benchseal data download --dataset {manifest.name}`."
        if manifest.url
        else f"Restore the file or, if the change is meant, put the new hash in {MANIFEST}."
    )
    return PinError(
        f"{path} is not the pinned file, so nothing was scored. It has {size:,} bytes with sha256 {found}; "
        f"the pin is {pinned}sha256 {manifest.sha256}. {remedy}"
    )
