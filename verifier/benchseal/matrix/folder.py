"""A matrix on disk: where the runs and the guarantees of its experiments lie."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from benchseal import limits
from benchseal.base import storage
from benchseal.model import Stored, Value
from benchseal.stored import migrations

MEMBERS = "members.json"
GUARANTEES = "guarantees"

FolderName = Annotated[str, Field(pattern=r"^\w[^/\\:\x00]*$", max_length=200)]


class Member(Value):
    """One experiment on one dataset. It is an ordinary run."""

    name: FolderName  # of the experiment
    dataset: str
    folder: FolderName | None = None  # under the experiment's own, where that has several datasets

    @property
    def path(self) -> str:
        """Its folder within the matrix, which is also its name in the rollup."""
        return f"{self.name}/{self.folder}" if self.folder else self.name


class Members(Stored):
    """members.json: all that a matrix is to hold, in the order of its file, whether or not it has started."""

    runs: tuple[Member, ...] = Field(max_length=limits.EXPERIMENTS)
    guarantees: tuple[FolderName, ...] = ()  # the experiments that have them, each in NAME/guarantees/


def members_of(path: Path) -> Members | None:
    """What the matrix in that folder holds. None if the folder is no matrix."""
    if (path / MEMBERS).is_file():
        return storage.load(path / MEMBERS, Members)
    runs = migrations.runs_of_matrix(path)
    return Members(runs=tuple(Member(name=name, dataset=dataset) for name, dataset in runs.items())) if runs else None
