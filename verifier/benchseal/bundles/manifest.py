"""What a bundle claims in manifest.json, and what `verify` says about it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from benchseal import limits
from benchseal.base import storage
from benchseal.base.textfiles import read_own_json
from benchseal.benchmarks.keys import sample_id_of
from benchseal.bundles.archive import files_in
from benchseal.bundles.levels import Level
from benchseal.datasets.selection import Selection
from benchseal.errors import UsageError
from benchseal.model import Stored
from benchseal.scoring.report import Headline, Report

MANIFEST = "manifest.json"

Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class BundleManifest(Stored):
    """manifest.json of a bundle. `held_out_split` is true only for a pool that the dataset itself holds out."""

    format: Literal[1, 2] = 2  # type: ignore[assignment]
    metric: str
    held_out_split: bool = Field(strict=True)
    question_micro_mean: float | None
    conversation_mean: float | None
    # Where a judge gives the score, the two means above are only F1's.
    headline: Headline | None = None
    judge: str | None = None
    answers_only: bool
    files: dict[str, Sha256]


class MatrixManifest(Stored):
    """manifest.json at the top of a matrix's bundle. Each of its runs has a manifest of its own."""

    files: dict[str, Sha256]


def is_held_out(selection: Selection) -> bool:
    pools = selection.dataset.manifest.split
    return pools is not None and {key.sample_id for key in selection.keys} <= set(map(sample_id_of, pools.eval))


def hash_files(folder: Path) -> dict[str, str]:
    return {name: storage.sha256_of_file(path) for name, path in files_in(folder).items() if name != MANIFEST}


def read_manifest(folder: Path, selection: Selection) -> BundleManifest:
    path = folder / MANIFEST
    document = read_own_json(path, limits.OUTPUT_BYTES)
    declarations = {
        "metric": ("name its metric", selection.metric),
        "held_out_split": (
            f"declare whether {selection.dataset.ref.title} has a held-out split",
            is_held_out(selection),
        ),
    }
    if isinstance(document, dict) and (missing := [name for name in declarations if document.get(name) in (None, "")]):
        duties = " and ".join(declarations[name][0] for name in missing)
        lines = "".join(f'\n  "{name}": {json.dumps(declarations[name][1])},' for name in missing)
        raise UsageError(f"{path} is rejected: a submission must {duties}. Add after its first line:{lines}")
    return storage.load(path, BundleManifest)


def changed_files(manifest: BundleManifest | MatrixManifest, folder: Path) -> Iterator[str]:
    found = hash_files(folder)
    for name in sorted({*found, *manifest.files}):
        if name not in found:
            yield f"{name} is in the manifest, but missing."
        elif name not in manifest.files:
            yield f"{name} was added: it is not in the manifest."
        elif found[name] != manifest.files[name]:
            yield f"{name} was changed: it does not have the hash in the manifest."


class BundleReport(Report):
    """Every figure is computed anew from the bundle's files. `level` is null if they do not bear each other out."""

    level: Level | None
    answers_only: bool
    changes: tuple[str, ...]
    stated: tuple[str, ...]  # the keys whose figures the level does not cover

    @property
    def holds(self) -> bool:
        return self.level is not None
