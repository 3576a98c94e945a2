"""Build on an earlier install, so that adding a requirement installs only what is new.

Only an install of some of the same requirements will do. It holds nothing that would not be installed anyway, so one
harness's packages cannot get into another's.
"""

import json
import os
import shutil
import zipfile
from collections.abc import Collection, Iterator
from importlib.metadata import PathDistribution
from pathlib import Path

from packaging.utils import canonicalize_name

from benchseal.base import storage

_WHEEL = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def note_install(folder: Path, requirements: Collection[str], system: object) -> None:
    """Notes what a folder was installed for. The note lies beside the folder, where no package can write."""
    storage.write(folder.with_suffix(".json"), json.dumps([sorted(requirements), system]))


def largest_part(packages: Path, requirements: Collection[str], system: object) -> Path | None:
    """The folder among `packages` that has the most of these requirements, and no others."""
    sizes = {}
    for note in sorted(packages.glob("*.json")):
        has, its_system = json.loads(note.read_bytes())
        if its_system == system and set(has) <= set(requirements) and note.with_suffix("").is_dir():
            sizes[note.with_suffix("")] = len(has)
    return max(sizes, key=sizes.__getitem__, default=None)


def write_stubs(earlier: Path, folder: Path, left_out: Collection[str]) -> Iterator[Path]:
    """Writes a wheel with only the metadata of each installed package. Given these, pip looks for no other copy."""
    folder.mkdir()
    for info in sorted(earlier.glob("*.dist-info")):
        if canonicalize_name(PathDistribution(info).name) not in left_out:
            stub = folder / f"{info.stem}-py3-none-any.whl"
            with zipfile.ZipFile(stub, "w") as archive:
                archive.write(info / "METADATA", f"{info.name}/METADATA")
                archive.writestr(f"{info.name}/WHEEL", _WHEEL)
                archive.writestr(f"{info.name}/RECORD", "")
            yield stub


def link_into(earlier: Path, site: Path) -> None:
    """Puts the earlier install's files in place of their stubs, as hard links."""
    for info in earlier.glob("*.dist-info"):
        shutil.rmtree(site / info.name, ignore_errors=True)
    for parent, _, names in os.walk(earlier):
        folder = site / Path(parent).relative_to(earlier)
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)  # the sandbox is another user
        for name in names:
            if not (folder / name).exists():
                (folder / name).hardlink_to(Path(parent, name))
