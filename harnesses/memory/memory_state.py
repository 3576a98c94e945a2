"""Save a memory as its ingest left it, so that another process can start from there.

Its variables are pickled. Its files stay where they are, and a copy takes their place again if a recall changes them.
"""

from pathlib import Path

from memory_plugin import Plugin
from memory_snapshot import restore

from kit.memory import OWN_FOLDER, own_file
from kit.task import state_folder

_VARIABLES, _KEPT_FILES = "variables.pickle", "files"
_ROOM_TO_RECALL = 256 << 20

Files = dict[Path, tuple[int, int]]


def is_saved() -> bool:
    return (state_folder() / OWN_FOLDER / _VARIABLES).is_file()


def save(variables: bytes, *, keep_files: bool) -> Files | None:
    """Returns how the files stand, if a copy of them is kept."""
    try:
        if keep_files:
            _copy_files(own_file(_KEPT_FILES))
        own_file(_VARIABLES).write_bytes(variables)
    except OSError:  # most likely the state is full, and the memory may need the room
        own_file(_VARIABLES).unlink(missing_ok=True)
        drop_kept_files()
        raise
    return files() if keep_files else None


def restore_variables(plugin: Plugin) -> None:
    restore(plugin, own_file(_VARIABLES).read_bytes())


def files() -> Files:
    """The size and the time of the last change of each of the memory's files."""
    paths = (path for top in _tops() for path in (top, *top.rglob("*")) if path.is_file())
    return {path: ((status := path.stat()).st_size, status.st_mtime_ns) for path in paths}


def put_files_back() -> None:
    if (kept := state_folder() / OWN_FOLDER / _KEPT_FILES).is_dir():
        for path in _tops():
            _remove(path)
        for path in kept.iterdir():
            path.rename(state_folder() / path.name)
        kept.rmdir()


def drop_kept_files() -> None:
    if (kept := state_folder() / OWN_FOLDER / _KEPT_FILES).is_dir():
        _remove(kept)


def _tops() -> list[Path]:
    return [path for path in state_folder().iterdir() if path.name != OWN_FOLDER]


def _copy_files(target: Path) -> None:
    if not _tops():
        return target.mkdir()
    import shutil  # slow to import, and many memories have no files

    disk = shutil.disk_usage(target.parent)
    if disk.free - sum(size for size, _ in files().values()) < min(disk.total // 10, _ROOM_TO_RECALL):
        raise OSError("The state has no room for a copy of the memory's files, so it is not saved.")

    def left_out(folder: str, names: list[str]) -> list[str]:
        paths = (Path(folder, name) for name in names)
        return [path.name for path in paths if path == target.parent or not (path.is_file() or path.is_dir())]

    shutil.copytree(state_folder(), target, symlinks=True, ignore=left_out)
    return None


def _remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink()
        return
    for inner in path.iterdir():
        _remove(inner)
    path.rmdir()
