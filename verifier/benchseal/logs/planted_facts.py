"""Questions about invented facts, which make a dataset of the `planted` benchmark."""

from pathlib import Path
from typing import Any

from benchseal.benchmarks.planted.planting import DEFAULT_COUNT, Planter
from benchseal.benchmarks.planted.reading import to_json
from benchseal.datasets.sampling import seed_or_new
from benchseal.model import Conversation


class PlantedFacts:
    benchmark = "planted"

    def __init__(self, count: int | None, seed: int | None, wording: Path | None) -> None:
        self.each = count or DEFAULT_COUNT  # how many questions each user should get
        self.seed = seed_or_new(seed)
        self._planter = Planter(self.each, self.seed, wording)
        flags = f"--plant {self.each} --seed {self.seed}{' --wording FILE' if wording else ''}"
        self.origin = f"Made by `benchseal data import {flags}`, with version {Planter.version} of the generator."

    def task(self, user: str, name: str, conversation: Conversation) -> tuple[dict[str, Any], list[str]] | None:
        """The user's task as the benchmark reads it, and the category of each question. None if there is none."""
        conversation, golds = self._planter.plant(name, conversation)
        return (to_json(name, conversation, golds), [gold.category for gold in golds]) if golds else None
