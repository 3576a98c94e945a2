"""One round on disk, under rounds/N/ of its run."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import JsonValue

from benchseal.base import storage
from benchseal.execution.harness.harness import harness_from, read_folder, write_folder
from benchseal.model import Harness, Stored
from benchseal.rounds.revision import is_as_trusted
from benchseal.running.budget import records_of_calls
from benchseal.scoring.report import RoundPoint


class RoundRecord(Stored):
    """round.json. It is first written when the improver is done, and a round without it did not happen."""

    settings: dict[str, JsonValue] | None  # None if the improver left no harness to run
    point: RoundPoint


@dataclass(frozen=True)
class RoundFolder:
    run: Path
    number: int

    @property
    def path(self) -> Path:
        return self.run / "rounds" / str(self.number)

    @property
    def improver_calls(self) -> Path:
        return self.path / "improver" / "calls.jsonl"

    def calls(self) -> list[Path]:
        return [self.improver_calls, *records_of_calls(self.path / "train"), *records_of_calls(self.path / "dev")]

    def record(self) -> RoundRecord | None:
        return storage.load_optional(self.path / "round.json", RoundRecord)

    def save(self, record: RoundRecord) -> None:
        storage.save(self.path / "round.json", record)

    def save_harness(self, harness: Harness, diff: str) -> None:
        shutil.rmtree(self.path / "harness", ignore_errors=True)
        write_folder(harness.files, self.path / "harness")
        storage.write(self.path / "harness.diff", diff)

    def harness(self, settings: dict[str, JsonValue], original: Harness) -> Harness:
        harness = replace(harness_from(read_folder(self.path / "harness")), kit=original.kit, settings=settings)
        return replace(harness, bundled=is_as_trusted(harness, original))
