"""Pack a run, or a matrix with all its runs and guarantees."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchseal.base import storage
from benchseal.bundles.manifest import MANIFEST, MatrixManifest, hash_files
from benchseal.bundles.pack import Packed, draft_run, pack, write_bundle
from benchseal.bundles.verify import Bundle
from benchseal.commands.opening import OpenOptions, open_results
from benchseal.commands.places import Place, matrix_places
from benchseal.errors import UsageError
from benchseal.guarantee import history, report
from benchseal.guarantee.folder import is_guarantee_folder, verify_guarantees
from benchseal.imported.reading.sources import is_bundle, is_run
from benchseal.matrix.folder import MEMBERS, Members, members_of
from benchseal.stored.folder import RunFolder
from benchseal.stored.result import find_run, locate


def pack_any(name: Path, runs_root: Path, dataset: str | None, output: Path | None, answers_only: bool) -> Packed:
    path = locate(name, runs_root)
    if is_run(path) or not (members := members_of(path)):
        return pack(find_run(name, runs_root, dataset), output, answers_only)
    matrix = Place(path, path.name, dataset)
    return write_bundle(path, output, answers_only, partial(_draft_matrix, matrix, members, answers_only))


@contextmanager
def as_bundles(name: Path, options: OpenOptions) -> Iterator[list[Bundle]]:
    """Open a bundle, to run its harness. A run or a matrix is packed first, so that it is seen as a reader sees it."""
    path = locate(name, options.runs_root)
    with tempfile.TemporaryDirectory(prefix="benchseal-bundle-") as scratch:
        if path.is_dir():
            target = Path(scratch, f"{path.resolve().name}.zip")
            path = Path(pack_any(path, options.runs_root, options.dataset, target, answers_only=False).bundle)
        if not is_bundle(path):
            raise UsageError(f"{path} is not a bundle, so it holds no harness to run. `benchseal verify` can score it.")
        with open_results([path], options, "verify") as results:
            yield [result for result in results if isinstance(result, Bundle)]


def _draft_matrix(matrix: Place, members: Members, answers_only: bool, draft: Path) -> None:
    # Guarantees go first, since they can lie in a run's folder, whose manifest lists all that is there.
    for place in sorted(matrix_places(matrix, members), key=lambda place: is_run(place.path)):
        folder = draft / place.path.relative_to(matrix.path)
        if is_guarantee_folder(place.path):
            _draft_guarantees(place.path, folder, answers_only)
        else:
            draft_run(RunFolder(place.path, place.dataset), folder, answers_only)
    storage.save(draft / MEMBERS, members)
    storage.save(draft / MANIFEST, MatrixManifest(files=hash_files(draft)))


def _draft_guarantees(source: Path, folder: Path, answers_only: bool) -> None:
    """The history holds only invented facts. The command names the memory's settings."""
    tested = verify_guarantees(source)
    private = {"command": tested.command[:2]} if answers_only else {}
    storage.save(folder / report.FILE, tested.model_copy(update=private))
    shutil.copyfile(source / history.FILE, folder / history.FILE)
