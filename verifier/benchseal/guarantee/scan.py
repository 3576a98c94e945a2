"""Look for values in a memory's state folder, without changing it."""

import shutil
import sqlite3
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from benchseal import limits
from benchseal.base.invented.values import squeezed
from benchseal.guarantee.history import Place

_CHUNK_BYTES, _OVERLAP = 8 * limits.MB, 64
_SQLITE = b"SQLite format 3\0"
_UTF_16 = (b"\xff\xfe", b"\xfe\xff")
# A full-text index keeps deleted words until it next merges, as a database keeps its free pages.
_INDEX_TABLES = ("data", "idx", "segments", "segdir")


def files_in(folder: Path) -> list[Path]:
    """The regular files. A link is not followed, since it could lead out of the folder."""
    return sorted(path for path in folder.rglob("*") if not path.is_symlink() and path.is_file())


def places_of(values: Collection[str], folder: Path, files: Collection[Path]) -> Iterator[Place]:
    for path in files:
        name = path.relative_to(folder).as_posix().encode(errors="replace").decode()
        with path.open("rb") as file:
            start = file.read(8192)
        in_rows: set[str] = set()
        if start.startswith(_SQLITE):
            for table, found in _in_tables(values, path, files):
                in_rows |= found
                yield Place(file=name, table=table, live=True, values=tuple(sorted(found)))
        if found := _found(values, _chunks(path)) - in_rows:
            is_text = b"\0" not in start or start.startswith(_UTF_16)
            yield Place(file=name, live=is_text, values=tuple(sorted(found)))


def _found(values: Collection[str], chunks: Iterable[bytes]) -> set[str]:
    found, text = set[str](), b""
    for chunk in chunks:
        text = text[-_OVERLAP:] + squeezed(chunk)
        found.update(value for value in values if squeezed(value) in text)
    return found


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(_CHUNK_BYTES), b"")


def _in_tables(values: Collection[str], path: Path, files: Collection[Path]) -> Iterator[tuple[str, set[str]]]:
    """The values in the rows of each table. A copy is read, since opening a database replays its log into it."""
    with tempfile.TemporaryDirectory(prefix="benchseal-scan-") as scratch:
        for suffix in ("", "-wal", "-journal"):
            if (part := path.with_name(path.name + suffix)) in files:
                shutil.copyfile(part, Path(scratch, f"copy{suffix}"))
        with closing(sqlite3.connect(Path(scratch, "copy"))) as database:
            database.execute("PRAGMA trusted_schema = OFF")
            database.text_factory = bytes
            for table in _tables(database):
                if found := _found(values, _rows(database, table)):
                    yield table, found


def _tables(database: sqlite3.Connection) -> list[str]:
    """The tables that hold rows of their own. A damaged database has none, and is then read as bytes."""
    try:
        listed = database.execute("SELECT name, rootpage FROM sqlite_master WHERE type = 'table'").fetchall()
    except sqlite3.Error:
        return []
    pages = {name.decode(errors="replace"): page for name, page in listed}
    indexes = {f"{name}_{suffix}" for name, page in pages.items() if not page for suffix in _INDEX_TABLES}
    return [name for name, page in pages.items() if page and name not in indexes]


def _rows(database: sqlite3.Connection, table: str) -> Iterator[bytes]:
    with suppress(sqlite3.Error):
        cursor = database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
        while rows := cursor.fetchmany(1000):
            yield b"0".join(cell for row in rows for cell in row if isinstance(cell, bytes))
