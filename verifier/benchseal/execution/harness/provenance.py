"""Tell which of a harness's files are benchseal's own, and so may change with an upgrade."""

from collections.abc import Collection, Mapping
from functools import cache

from benchseal.base import locations
from benchseal.base.storage import sha256
from benchseal.execution.harness.harness import MANIFEST, bundled_names, read_folder
from benchseal.execution.harness.memories import CHOSEN, IN_FOLDER
from benchseal.model import SourceFile


def bundled_files(files: Mapping[str, SourceFile]) -> tuple[str, ...]:
    return among(files, _bundled_hashes())


@cache
def _bundled_hashes() -> frozenset[str]:
    folders = (read_folder(locations.HARNESSES / name) for name in bundled_names())
    return frozenset(sha256(file.content) for folder in folders for file in folder.values())


def among(files: Mapping[str, SourceFile], hashes: Collection[str]) -> tuple[str, ...]:
    names = {name for name, file in files.items() if sha256(file.content) in hashes}
    has_memory = CHOSEN in files or IN_FOLDER in files
    # `with_memory` writes the manifest, from the bundled one and from what the memory declares.
    return tuple(sorted(names | {MANIFEST} if has_memory and "main.py" in names else names))
