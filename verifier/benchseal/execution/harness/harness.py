"""Read a harness folder, apply `--set`, and hash the result."""

import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import tomli_w
from pydantic import AfterValidator, Field, JsonValue

from benchseal import limits
from benchseal.base import locations
from benchseal.base.config import load_toml, parse_toml
from benchseal.base.storage import sha256
from benchseal.base.textfiles import decode, read_bytes
from benchseal.errors import UsageError, suggest
from benchseal.execution.harness.model_files import pin_local_models
from benchseal.execution.harness.settings import resolve_settings
from benchseal.model import Harness, Needs, Pin, ServerProgram, Settings, SourceFile, Value

MANIFEST = "harness.toml"
_TEMPLATES = ("starter",)
_NOT_SOURCE = ("__pycache__", "venv")
_NPM_PACKAGE = re.compile(r"(@\w[\w.-]*/)?\w[\w.-]*(@(?!\.)[\w.^~<>=*|+ -]+)?", re.ASCII)


def _from_npm_registry(package: str) -> str:
    if not _NPM_PACKAGE.fullmatch(package) or package.lower().endswith((".tgz", ".tar", ".tar.gz")):
        raise ValueError("write a name in npm's registry, like 'name@1.2.3', and no path, URL, alias or option")
    return package


NpmPackage = Annotated[str, AfterValidator(_from_npm_registry)]


class HarnessManifest(Value):
    format: Literal[1] = 1
    name: str = Field(pattern=r"^\w[\w .+-]{0,63}$")
    answer: tuple[str, ...] = Field(min_length=1)
    prepare: tuple[str, ...] = ()
    cleanup: tuple[str, ...] = ()
    operations: Literal[0, 1] = 0
    servers: tuple[ServerProgram, ...] = ()
    requirements: tuple[str, ...] = ()
    npm: tuple[NpmPackage, ...] = ()
    model_files: dict[str, Pin] = Field(default_factory=dict)
    python: str | None = None
    image: str | None = None
    needs_model: bool = False
    needs: Needs = Field(default_factory=Needs)
    takes_memory: bool = False
    memory: str | None = None
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    answer_settings: tuple[str, ...] = ()
    search: dict[str, list[JsonValue]] = Field(default_factory=dict)


def bundled_names() -> list[str]:
    names = (path.parent.name for path in locations.HARNESSES.glob(f"*/{MANIFEST}"))
    return sorted(name for name in names if name not in _TEMPLATES)


def load_harness(reference: str, private: Collection[Path] = ()) -> Harness:
    """A bundled harness by name, or anyone's by folder. `private` paths are never taken as part of it."""
    names = bundled_names()
    folder = locations.HARNESSES / reference if reference in names else Path(reference)
    if folder.name == MANIFEST:
        folder = folder.parent
    if not folder.is_dir():
        raise UsageError(f"Unknown harness '{reference}'. {suggest(reference, names)} Or give a harness's folder.")
    if not (folder / MANIFEST).is_file():
        raise UsageError(f"{folder} has no {MANIFEST}. `benchseal new harness NAME` writes a folder to start from.")
    declared, _ = load_toml(folder / MANIFEST)
    models = pin_local_models(declared, folder, private)
    files = read_folder(folder, [*private, *models])
    if models:  # the copy that a run keeps knows them by their hashes
        files[MANIFEST] = SourceFile(tomli_w.dumps(declared).encode())
    harness = harness_from(files, str(folder / MANIFEST))
    if harness.requirements:
        from benchseal.execution.harness.wheels import vendor

        harness = vendor(harness, folder, MANIFEST)
    return replace(harness, bundled=folder.resolve() in [(locations.HARNESSES / name).resolve() for name in names])


def harness_from(files: Mapping[str, SourceFile], manifest_name: str = MANIFEST) -> Harness:
    if MANIFEST not in files:
        raise UsageError(f"{manifest_name} is missing. A harness needs one.")
    if len(files[MANIFEST].content) > limits.CONFIG_BYTES:
        raise UsageError(f"{manifest_name} is larger than {limits.in_words(limits.CONFIG_BYTES)}. Move data out of it.")
    manifest = parse_toml(decode(files[MANIFEST].content, manifest_name), manifest_name, HarnessManifest)
    if any("\0" in word for word in manifest.answer + manifest.prepare + manifest.cleanup):
        raise UsageError(f"{manifest_name}: a command holds a NUL character. Remove it.")
    declared = {name: value for name, value in manifest if name != "format"}
    return Harness(files=files, kit=read_folder(locations.HARNESSES / "kit"), **declared)


def configure(harness: Harness, overrides: Settings) -> Harness:
    """The harness with its final settings, in which prompts are text."""
    return replace(harness, settings=resolve_settings(harness, overrides))


def harness_sha256(harness: Harness) -> str:
    listing = [
        (folder, name, sha256(file.content))
        for folder, files in (("harness", harness.files), ("kit", harness.kit))
        for name, file in sorted(files.items())
    ]
    return sha256(json.dumps(listing))


def read_folder(folder: Path, private: Collection[Path] = ()) -> dict[str, SourceFile]:
    files: dict[str, SourceFile] = {}
    root, room = folder.resolve(), limits.HARNESS_BYTES
    for path in _source_paths(root, {path.resolve() for path in private}):
        status = path.stat()
        room -= status.st_size
        if room < 0 or len(files) >= limits.HARNESS_FILES:
            raise UsageError(
                f"{folder} holds more than {limits.in_words(limits.HARNESS_BYTES)} or {limits.HARNESS_FILES:,} files. "
                "Give the harness a folder of its own, and list its packages under `requirements`."
            )
        name = os.fsencode(path.relative_to(root).as_posix()).decode(errors="replace")
        files[name] = SourceFile(read_bytes(path, limits.HARNESS_BYTES), bool(status.st_mode & 0o100))
    return files


def write_folder(files: Mapping[str, SourceFile], folder: Path) -> None:
    """Readable by all, whatever the umask: a sandbox may run as another user."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, file in files.items():
        path = folder / os.fsdecode(name.encode())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.content)
        path.chmod(0o755 if file.executable else 0o644)
    for parent, _, _ in os.walk(folder):
        Path(parent).chmod(0o755)


def _source_paths(root: Path, private: Collection[Path]) -> Iterator[Path]:
    """Hidden files stay out, since that is where keys live (.env, .git), and so do earlier runs."""
    for parent, folders, names in os.walk(root):
        wanted = [Path(parent, name) for name in sorted(folders + names) if name[0] != "." and name not in _NOT_SOURCE]
        wanted = [path for path in wanted if not (private and path.resolve() in private) and not _is_run(path)]
        folders[:] = [path.name for path in wanted if path.is_dir()]
        for path in wanted:
            if path.is_symlink() and not (path.is_file() and path.resolve().is_relative_to(root)):
                raise UsageError(f"{path} is a link to a folder, or out of the harness. Replace it with a copy.")
            if path.is_file():
                yield path


def _is_run(path: Path) -> bool:
    return (path / "run.json").is_file() and (path / "status.json").is_file()
