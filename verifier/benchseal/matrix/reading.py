"""Read a matrix file and the files that it names. Every part keeps its place, for the errors found later."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel

from benchseal.base.config import LineOf, load_yaml, validate
from benchseal.errors import UsageError
from benchseal.matrix.config import Agent, Benchmark, Experiment, Guarantees, Matrix, MemorySystem, Parts
from benchseal.running.resume import check_run_id

M = TypeVar("M", bound=BaseModel, covariant=True)
P = TypeVar("P", bound=BaseModel)

_FILE_ENDINGS = (".json", ".md", ".html")  # of the matrix's own files, which lie beside its experiments


@dataclass(frozen=True)
class Placed(Generic[M]):
    """A value, and where it was written."""

    value: M
    file: Path
    line_of: LineOf
    place: tuple[str | int, ...] = ()

    def below(self, value: P, *steps: str | int) -> "Placed[P]":
        return Placed(value, self.file, self.line_of, (*self.place, *steps))

    def fault(self, message: object, *keys: str) -> UsageError:
        return UsageError(f"{self.file}, line {self.line_of((*self.place, *keys)) or 1}: {message}")

    @contextmanager
    def at(self, *keys: str) -> Iterator[None]:
        """Puts the file and the line before a usage error from the block."""
        try:
            yield
        except UsageError as error:
            raise self.fault(error, *keys) from None

    def path(self, name: str) -> Path:
        """A path is relative to the file that it is written in."""
        return self.file.parent / os.path.expanduser(name.replace("\\", "/"))  # noqa: PTH111


@dataclass(frozen=True)
class Written:
    """An experiment as it is written, with its parts gathered."""

    experiment: Placed[Experiment]
    benchmark: Placed[Benchmark]
    agent: Placed[Agent]
    memory: Placed[MemorySystem] | None
    guarantees: Placed[Guarantees] | None


def read_matrix(path: Path) -> tuple[str, list[Written]]:
    """The matrix's name and its experiments."""
    matrix = _read(path, Matrix)
    benchmark, agent, memory = _parts(matrix)
    written: dict[str, Written] = {}
    for position, entry in enumerate(matrix.value.experiments):
        experiment = matrix.below(entry, "experiments", position)
        with experiment.at("name"):
            _check_name(entry.name, is_taken=entry.name.casefold() in written)
        own_benchmark, own_agent, own_memory = _parts(experiment)
        if not (chosen := own_benchmark or benchmark):
            raise experiment.fault(f"{entry.name} has no benchmark part. Add `benchmark` or `benchmark_config_file`.")
        asker: Placed[Parts] = experiment if "guarantees" in entry.model_fields_set else matrix
        written[entry.name.casefold()] = Written(
            experiment,
            chosen,
            own_agent or agent or experiment.below(Agent()),
            own_memory or memory,
            asker.below(asked, "guarantees") if (asked := asker.value.guarantees) else None,
        )
    return matrix.value.run_name or path.stem, list(written.values())


def _read(path: Path, kind: type[P]) -> Placed[P]:
    document, line_of = load_yaml(path)
    return Placed(validate(document, kind, str(path), line_of), path, line_of)


def _parts(owner: Placed[Parts]) -> tuple[Placed[Benchmark] | None, Placed[Agent] | None, Placed[MemorySystem] | None]:
    return (
        _part(owner, "benchmark", Benchmark),
        _part(owner, "agent", Agent),
        _part(owner, "memory_system", MemorySystem),
    )


def _part(owner: Placed[Parts], key: str, kind: type[P]) -> Placed[P] | None:
    file_key = f"{key}_config_file"
    inline, file = getattr(owner.value, key), getattr(owner.value, file_key)
    if inline and file:
        raise owner.fault(f"`{key}` and `{file_key}` are both given. Keep one.", file_key)
    if file and not owner.path(file).is_file():
        raise owner.fault(
            f"There is no file {owner.path(file)}. A path is relative to the file that names it.", file_key
        )
    return _read(owner.path(file), kind) if file else owner.below(inline, key) if inline else None


def _check_name(name: str, *, is_taken: bool) -> None:
    check_run_id(name)
    if is_taken:
        raise UsageError(f"Two experiments are called '{name}'. Rename one.")
    if name.lower().endswith(_FILE_ENDINGS):
        raise UsageError(f"'{name}' is the name of a folder, so it cannot end like a file. Rename it.")
