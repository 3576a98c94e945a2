"""Which conversations a run covers, given its split and side."""

from dataclasses import dataclass

from benchseal.datasets.dataset import Dataset
from benchseal.errors import UsageError
from benchseal.model import RunSpec


@dataclass(frozen=True)
class Side:
    tasks: tuple[str, ...]  # none means all
    held_out: bool = False
    notes: tuple[str, ...] = ()


def choose_side(dataset: Dataset, spec: RunSpec) -> Side:
    if (spec.split, spec.side, spec.sampling) != ("declared", "train", "all"):
        raise UsageError(f"{dataset.ref.title} declares no split, so nothing is held out. Use --side train.")
    return Side(spec.tasks)
