"""A matrix as the Python API returns it."""

from collections.abc import Mapping

from benchseal.guarantee.report import GuaranteeReport
from benchseal.scoring.rollup import Rollup


class MatrixRollup(Rollup):
    """The rollup of a matrix's runs, with what its experiments guarantee."""

    guarantees: Mapping[str, GuaranteeReport | None]  # by experiment. None where they could not be tested
