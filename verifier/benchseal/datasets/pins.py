"""Find a dataset's file, fetch it if need be, and refuse any bytes but the pinned ones."""

import os
from pathlib import Path

from benchseal import limits
from benchseal.base import locations
from benchseal.base.console import say
from benchseal.base.download import download
from benchseal.base.storage import sha256
from benchseal.base.textfiles import read_bytes
from benchseal.datasets.manifest import MANIFEST, Manifest
from benchseal.errors import BenchsealError
from benchseal.model import Pin


class PinError(BenchsealError):
    """The data is not what its manifest says, so no number may come from it."""


def data_folder(manifest: Manifest, folder: Path) -> Path:
    if not manifest.url:
        return folder
    chosen = os.environ.get(manifest.folder_variable or "")
    return Path(chosen).expanduser().absolute() if chosen else locations.cache() / manifest.name


def read_data(manifest: Manifest, folder: Path) -> tuple[Path, bytes]:
    path = data_folder(manifest, folder) / manifest.file
    if manifest.url and manifest.size and not path.exists():
        download(Pin(url=manifest.url, size=manifest.size, sha256=manifest.sha256), path)
        fetch_errata(manifest, folder)
    return path, read_bytes(path, limits.DATASET_BYTES)


def errata_path(manifest: Manifest, folder: Path) -> Path:
    return data_folder(manifest, folder) / "audit-errors.json"


def fetch_errata(manifest: Manifest, folder: Path) -> None:
    path = errata_path(manifest, folder)
    if manifest.url and manifest.errata and not path.exists():
        try:
            download(manifest.errata, path)
        except BenchsealError as error:
            say(f"Going on without the optional errata. {error}")


def check_pin(manifest: Manifest, path: Path, content: bytes) -> None:
    found = sha256(content)
    if found == manifest.sha256.lower() and manifest.size in (None, len(content)):
        return
    if not manifest.sha256:
        raise PinError(f'{path} is not pinned. Add this line to {MANIFEST}: sha256 = "{found}"')
    pinned = f"{manifest.size:,} bytes with " if manifest.size else ""
    remedy = (
        f"Delete it and run `benchseal data download --dataset {manifest.name}`."
        if manifest.url
        else f"Restore the file or, if the change is meant, put the new hash in {MANIFEST}."
    )
    raise PinError(
        f"{path} is not the pinned file, so nothing was scored. It has {len(content):,} bytes with sha256 {found}; "
        f"the pin is {pinned}sha256 {manifest.sha256}. {remedy}"
    )
