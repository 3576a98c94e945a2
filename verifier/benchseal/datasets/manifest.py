"""`dataset.toml`: what a dataset is called, and which bytes it is."""

import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from benchseal.base import locations
from benchseal.base.config import parse_toml
from benchseal.base.textfiles import read_text
from benchseal.benchmarks.registry import DEFAULT
from benchseal.errors import UsageError, suggest
from benchseal.model import Pin, Value

MANIFEST = "dataset.toml"


BenchmarkName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w-]{0,63}$")]  # its package need not be installed


class Pools(Value):
    """Conversations to study, to choose a round on, and to measure once."""

    train: tuple[str, ...] = ()
    dev: tuple[str, ...] = ()
    eval: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _are_apart(self) -> Self:
        counts = Counter(name.rpartition("/")[2] for name in self.train + self.dev + self.eval)
        if twice := [name for name, count in counts.items() if count > 1]:
            raise ValueError(f"the pools overlap in {', '.join(twice)}. List each conversation once")
        return self


class Manifest(Value):
    format: Literal[1] = 1
    name: str
    title: str | None = None
    benchmark: BenchmarkName = DEFAULT
    file: str = "conversations.json"
    sha256: str = ""
    size: int | None = None
    split: Pools | None = None
    known_warnings: tuple[str, ...] = ()  # places that `data lint` accepts as they are
    url: str | None = None
    folder_variable: str | None = None
    errata: Pin | None = None
    judged_context: str | None = None  # what `verify` says beside a judged score, with its source
    questions_from: str | None = None  # a smaller dataset with the same questions and golds
    files: dict[str, tuple[int, str] | str] = Field(default_factory=dict)  # each one's size and sha256, or git's hash

    @field_validator("name")
    @classmethod
    def _suits_a_metric(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
            raise ValueError(
                "use 1 to 64 of A-Z, a-z, digits, '_' and '-', as it starts the metric's name. `title` is free"
            )
        return name


def bundled_names() -> list[str]:
    return sorted(path.parent.name for path in locations.DATASETS.glob(f"*/{MANIFEST}"))


def find_manifest(reference: str) -> tuple[Manifest, Path]:
    """The manifest and the folder of a dataset that is given by name or by folder."""
    names = bundled_names()
    folder = locations.DATASETS / reference if reference in names else Path(reference).absolute()
    if not folder.is_dir():
        raise UsageError(f"Unknown dataset '{reference}'. {suggest(reference, names)} Or give a dataset's folder.")
    path = folder / MANIFEST
    if not path.exists():
        raise UsageError(f'{folder} has no {MANIFEST}. Add one with the lines name = "mine" and file = "FILE.json".')
    manifest = parse_toml(read_text(path), str(path), Manifest)
    if not is_bundled(folder):
        if is_bundled_name(manifest.name.lower(), manifest.benchmark):
            raise UsageError(f"{path}: the name '{manifest.name}' belongs to a bundled dataset. Choose another.")
        if extra := [
            key for key in ("url", "folder_variable", "errata", "questions_from", "files") if getattr(manifest, key)
        ]:
            raise UsageError(f"{path}: only bundled datasets are downloaded. Remove '{extra[0]}'.")
    return manifest, folder


def is_bundled_name(name: str, benchmark: str) -> bool:
    """A user's dataset in another format may have had the name before it was bundled."""
    return name in bundled_names() and find_manifest(name)[0].benchmark == benchmark


def is_bundled(folder: Path) -> bool:
    return folder.resolve().parent == locations.DATASETS.resolve()
