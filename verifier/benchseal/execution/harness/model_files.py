"""A harness's model files. Each is known by its hash, whether it is downloaded or lies beside the harness."""

import json
import re
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchseal.base import locations, storage
from benchseal.base.download import download, fits
from benchseal.errors import BenchsealError, UsageError
from benchseal.model import Harness, Pin

LOCAL = "the author's machine"  # in place of a URL

_MODEL_PATH = re.compile(r"\w[\w.+-]*(/\w[\w.+-]*)*", re.ASCII)


def pin_local_models(declared: dict[str, Any], folder: Path, private: Collection[Path]) -> list[Path]:
    """Replaces each path under `model_files` with the pins of its files, which go into the cache. Returns the paths."""
    models = declared.get("model_files")
    paths = {name: path for name, path in models.items() if isinstance(path, str)} if isinstance(models, dict) else {}
    for name, path in paths.items():
        del declared["model_files"][name]
        for file in _files_at(path, folder, private):
            pin = Pin(url=LOCAL, size=file.stat().st_size, sha256=storage.sha256_of_file(file))
            if not _kept(pin).is_file():
                with file.open("rb") as source, storage.replacing(_kept(pin)) as copy:
                    shutil.copyfileobj(source, copy)
            declared["model_files"][(name / file.relative_to(folder / path)).as_posix()] = pin.model_dump()
    return [folder / path for path in paths.values()]


def _files_at(path: str, folder: Path, private: Collection[Path]) -> list[Path]:
    """They go into a sandbox, so a stranger's harness must not be able to name whatever it likes."""
    top = folder / path
    shown = [file for file in sorted(top.rglob("*")) if "/." not in f"/{file.relative_to(top)}"]
    files = [file for file in (top, *shown) if file.is_file() and file.stat().st_size]
    if not files:
        raise UsageError(f"There is no model file at {top}. Give a path from {folder}, or a url, size and sha256.")
    for real in map(Path.resolve, files):
        is_beside = real.is_relative_to(folder.resolve()) and "/." not in f"/{real.relative_to(folder.resolve())}"
        if not is_beside or any(real.is_relative_to(each.resolve()) for each in private):
            raise UsageError(
                f"The model file {real} is hidden, belongs to a dataset or a run, or lies outside {folder.resolve()}. "
                "Copy the model into that folder."
            )
    return files


def fetch_models(harness: Harness) -> Path | None:
    """A folder that holds the harness's model files and nothing else."""
    if not harness.model_files:
        return None
    pins = sorted((name, pin.sha256) for name, pin in harness.model_files.items())
    folder = locations.cache() / "models" / storage.sha256(json.dumps(pins))[:16]
    checked = folder.with_suffix(".checked")
    for name, pin in harness.model_files.items():
        _check_declaration(name, pin)
        path = folder / name
        if path.is_file() and not (path.stat().st_size == pin.size if checked.exists() else fits(pin, path)):
            path.unlink()
        if not path.is_file():
            (_link if pin.url == LOCAL else download)(pin, path)
    if not checked.exists():
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o755 if path.is_dir() else 0o644)  # the sandbox is another user
        storage.write(checked, "")
    return folder


def _link(pin: Pin, path: Path) -> None:
    if not (_kept(pin).is_file() and fits(pin, _kept(pin))):
        raise BenchsealError(
            f"The model file {path.name} (sha256 {pin.sha256}) lies on {LOCAL}, and has no URL. Put a copy at {path}."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):  # another run was first
        path.hardlink_to(_kept(pin))


def _kept(pin: Pin) -> Path:
    return locations.cache() / "models" / "local" / storage.sha256(pin.sha256)  # a stranger's pin may hold any text


def _check_declaration(name: str, pin: Pin) -> None:
    if not _MODEL_PATH.fullmatch(name):
        raise UsageError(f"The model file '{name}' needs a plain relative path, such as 'minilm/model.onnx'.")
    if pin.url != LOCAL and not pin.url.startswith(("https://", "http://")):
        raise UsageError(f"The model file '{name}' needs a URL that starts with https:// or http://.")
