"""The rows of a matrix's table: each experiment with its runs and what it guarantees."""

from pathlib import Path

from benchseal.guarantee.folder import verify_guarantees
from benchseal.matrix.folder import GUARANTEES, Members
from benchseal.reporting.systems import Experiment


def experiments_of(path: Path, members: Members) -> list[Experiment]:
    """The experiments of the matrix in that folder. Their guarantees are worked out again from the history."""
    experiments = []
    for name in dict.fromkeys(member.name for member in members.runs):
        folder = path / name / GUARANTEES
        is_tested = name in members.guarantees and (folder / "report.json").is_file()
        outcomes = verify_guarantees(folder).guarantees if is_tested else {}
        runs = tuple(member.path for member in members.runs if member.name == name)
        experiments.append(Experiment(name, runs, {title: outcome.status for title, outcome in outcomes.items()}))
    return experiments
