"""Find the results at the paths that a command is given, and name each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from benchseal.base import storage
from benchseal.base.textfiles import as_text
from benchseal.bundles.archive import unpacked
from benchseal.bundles.manifest import MANIFEST, MatrixManifest, changed_files
from benchseal.commands.judged_folder import is_judged_folder
from benchseal.datasets.dataset import open_questions
from benchseal.errors import BenchsealError, UsageError
from benchseal.guarantee.folder import is_guarantee_folder
from benchseal.imported.reading.sources import entries, is_bundle, is_run
from benchseal.matrix.folder import GUARANTEES, MEMBERS, Members, members_of


class Place(NamedTuple):
    """A file or folder with one result, or with one test of guarantees."""

    path: Path
    name: str
    dataset: str | None  # --dataset, where it applies
    experiment: str | None = None  # within a matrix
    archive: Path | None = None  # the bundle from which it was unpacked


def find_places(given: Sequence[Path], dataset: str | None, bundles: ExitStack) -> list[Place]:
    """Each goes by its place in the folder given, and by that folder too if there are several."""
    tops = list({path.resolve(): path for path in reversed(given)}.values())[::-1]
    uses = Counter(top.resolve().name for top in tops)
    found: dict[Path, Place] = {}
    for top in tops:
        name = as_text(top.resolve().name if uses[top.resolve().name] == 1 else top)
        if not (places := list(_walk(Place(top, name, dataset), f"{name}/" if len(tops) > 1 else "", bundles))):
            raise UsageError(f"{top} holds no JSON, JSON Lines, CSV or TSV file, and no run or bundle. Check the path.")
        for place in places:
            found.setdefault(place.path.resolve(), place)
    return list(found.values())


def is_one_result(path: Path) -> bool:
    return not path.is_dir() or is_run(path) or is_judged_folder(path) or is_guarantee_folder(path)


def is_matrix(path: Path) -> bool:
    return not is_one_result(path) and members_of(path) is not None


def folder_for_report(path: Path) -> Path:
    """A report.json holds no answers, so one that lies in its result's folder stands for that folder."""
    folder = path.parent
    is_own_report = path.name == "report.json" and (is_run(folder) or is_judged_folder(folder) or is_matrix(folder))
    return folder if is_own_report else path


def _walk(place: Place, prefix: str, bundles: ExitStack) -> Iterator[Place]:
    """`prefix` starts the names of what lies inside."""
    if is_bundle(place.path):
        place = place._replace(path=bundles.enter_context(unpacked(place.path)), archive=place.path)
        if (place.path / MEMBERS).is_file():
            if changes := list(changed_files(storage.load(place.path / MANIFEST, MatrixManifest), place.path)):
                raise BenchsealError(f"{place.archive} was changed after it was packed. {' '.join(changes[:5])}")
            yield from matrix_places(place, storage.load(place.path / MEMBERS, Members), prefix)
        else:
            yield place
    elif is_one_result(place.path):
        yield place
    elif members := members_of(place.path):
        yield from matrix_places(place, members, prefix)
    else:
        for child in entries(place.path):
            name = prefix + as_text(child.name)
            yield from _walk(place._replace(path=child, name=name), f"{name}/", bundles)


def matrix_places(matrix: Place, members: Members, prefix: str = "") -> Iterator[Place]:
    """Its runs and then its guarantees, in the order of its file. --dataset is for the runs on that dataset."""
    own = open_questions(matrix.dataset).ref.name if matrix.dataset else None
    parts = [(run.path, run.name, matrix.dataset if run.dataset == own else None) for run in members.runs]
    for path, experiment, dataset in [*parts, *((f"{name}/{GUARANTEES}", name, None) for name in members.guarantees)]:
        if not (is_run(matrix.path / path) or is_guarantee_folder(matrix.path / path)):
            raise BenchsealError(
                f"The matrix {matrix.archive or matrix.path} has not run {path}. Finish it with `run --config FILE "
                "--resume`, or give the folders of the runs that it has."
            )
        yield Place(matrix.path / path, prefix + path, dataset, prefix + experiment, matrix.archive)
