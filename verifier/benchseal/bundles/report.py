"""What `verify` says about a bundle."""

from benchseal.bundles.manifest import Level
from benchseal.scoring.report import Report


class BundleReport(Report):
    """Every figure is computed anew from the bundle's files. `level` is null if one of them was changed."""

    level: Level | None
    answers_only: bool
    changes: tuple[str, ...]

    @property
    def holds(self) -> bool:
        return super().holds and not self.changes
