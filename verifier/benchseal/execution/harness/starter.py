"""`new harness NAME`."""

import re
from pathlib import Path

from benchseal.base import locations
from benchseal.errors import UsageError
from benchseal.execution.harness.harness import MANIFEST, bundled_names, read_folder, write_folder
from benchseal.model import SourceFile


def write_starter(folder: Path) -> str:
    """Returns the way to name the new harness in `--harness`."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} already exists. Choose another name.")
    name = re.sub(r"\W+", "-", folder.resolve().name).strip("-")[:64] or "mine"
    files = read_folder(locations.HARNESSES / "starter")
    files[MANIFEST] = SourceFile(files[MANIFEST].content.replace(b'"starter"', f'"{name}"'.encode()))
    write_folder(files, folder)
    return f"./{folder}" if str(folder) in bundled_names() else str(folder)
