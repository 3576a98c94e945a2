"""Questions about invented facts, which make a dataset of the `planted` benchmark."""

from collections.abc import Collection
from pathlib import Path

from benchseal.benchmarks.planted.planting import DEFAULT_COUNT, Planter
from benchseal.benchmarks.planted.reading import to_json
from benchseal.datasets.sampling import seed_or_new
from benchseal.logs.questions import WrittenTask
from benchseal.model import Conversation


class PlantedFacts:
    benchmark = "planted"

    def __init__(self, count: int | None, seed: int | None, wording: Path | None) -> None:
        self.each: int | None = count or DEFAULT_COUNT
        self.seed: int | None = seed_or_new(seed)
        self._planter = Planter(self.each, self.seed, wording)
        flags = f"--plant {self.each} --seed {self.seed}{' --wording FILE' if wording else ''}"
        self.origin = f"Made by `benchseal data import {flags}`, with version {Planter.version} of the generator."

    def begin(self, users: Collection[str]) -> None:
        pass

    def task(self, user: str, name: str, conversation: Conversation) -> WrittenTask | None:
        conversation, golds = self._planter.plant(name, conversation)
        return WrittenTask(to_json(name, conversation, golds), [gold.category for gold in golds]) if golds else None
