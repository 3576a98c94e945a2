"""`make demo`: the main job, with no API key and no model. It takes LoCoMo if that can be had, and else the sample."""

import os
import sys
from pathlib import Path

from benchseal.base import locations
from benchseal.base.console import say
from benchseal.base.download import DownloadError
from benchseal.cli import main
from benchseal.datasets.dataset import open_dataset
from benchseal.datasets.manifest import find_manifest
from benchseal.errors import BenchsealError

DATA_VARIABLE = "HG_LOCOMO_DATA"


def available_dataset() -> str:
    manifest, _ = find_manifest("locomo")
    cached = locations.cache() / manifest.name
    places = [os.environ.get(DATA_VARIABLE), locations.ROOT.parent / "shared" / "locomo", cached]
    found = next((place for place in places if place and Path(place, manifest.file).is_file()), cached)
    os.environ[DATA_VARIABLE] = str(found)
    try:
        open_dataset(manifest.name)
    except DownloadError as error:
        say(f"{error}\nWithout LoCoMo, the demo runs the sample dataset. Its score is not a LoCoMo score.")
        return "sample"
    return manifest.name


if __name__ == "__main__":
    for name in ("HG_AGENT_MODEL", "HG_AGENT_BACKEND"):
        os.environ.pop(name, None)
    try:
        dataset = available_dataset()
    except BenchsealError as error:
        sys.exit(f"Error: {error}")
    main("run", "--harness", "loop", "--dataset", dataset)
