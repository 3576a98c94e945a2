"""The public audit of a dataset's gold answers. It is optional, and never changes the official score."""

import json

from benchseal import limits
from benchseal.base.console import say
from benchseal.base.storage import sha256
from benchseal.base.textfiles import read_bytes
from benchseal.benchmarks.keys import WrongGold
from benchseal.datasets.dataset import Dataset
from benchseal.datasets.pins import errata_path


def load_errata(dataset: Dataset) -> dict[tuple[str, int], WrongGold] | None:
    """The wrong golds by task id and question index, or None where there is no audit file."""
    pin, path = dataset.manifest.errata, errata_path(dataset.manifest)
    if not pin or not path.is_file():
        return None
    content = read_bytes(path, limits.RESULTS_BYTES)
    if sha256(content) != pin.sha256:
        say(f"{path} is not the pinned errata, so it is not used. Delete it and run `benchseal data download`.")
        return None
    return dataset.benchmark.wrong_golds(json.loads(content), dataset.keys)
