"""Where the bundled files and the user's cache are."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).resolve().parents[1]
_IN_WHEEL = _PACKAGE / "bundled"

ROOT = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parents[1]
HARNESSES = ROOT / "harnesses"
DATASETS = ROOT / "data" / "datasets"


def cache() -> Path:
    return Path(os.environ.get("BENCHSEAL_CACHE") or user_cache_path("benchseal")).absolute()
