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


def data_homes() -> list[Path]:
    """Where downloads are looked for."""
    chosen = os.environ.get("BENCHSEAL_DATA")
    return [*([Path(chosen).expanduser().absolute()] if chosen else []), cache()]


def data(name: str) -> Path:
    """Where a download is or, if it is nowhere yet, where it goes. BENCHSEAL_DATA may be read-only."""
    paths = [home / name for home in data_homes()]
    writable = (path for path in paths if os.access(next(filter(Path.exists, path.parents)), os.W_OK))
    return next(filter(Path.exists, paths), None) or next(writable, paths[-1])
