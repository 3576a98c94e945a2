"""The zip file itself. It comes from a stranger, so every entry is checked before a byte is unpacked."""

import io
import os
import re
import shutil
import stat
import struct
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from benchseal import limits
from benchseal.base import storage
from benchseal.base.textfiles import read_bytes
from benchseal.base.words import shorten
from benchseal.errors import BenchsealError, UsageError

_ENTRY_MARK = b"PK\x01\x02"
_UNSAFE = re.compile(r"[\x00-\x1f\\]|^[A-Za-z]:")
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, OverflowError, RuntimeError)
_NAME_BYTES, _PATH_BYTES = 255, 1024


def files_in(folder: Path) -> dict[str, Path]:
    found = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return dict(sorted(found.items()))


def contents_in(folder: Path) -> Iterator[tuple[str, bytes]]:
    """The name and the bytes of each file, and of each file in a wheel or another zip among them."""
    for name, path in files_in(folder).items():
        yield name, path.read_bytes()
        with suppress(*_DAMAGE, OSError), zipfile.ZipFile(path) as inner:
            for entry in inner.infolist():
                if entry.file_size <= limits.OUTPUT_BYTES:
                    yield f"{entry.filename} in {name}", inner.read(entry)


def write_archive(folder: Path, target: Path) -> None:
    """Entries carry no date, so the same run always gives the same bytes."""
    with storage.replacing(target) as file:
        with zipfile.ZipFile(file, "w") as archive:
            for name, path in files_in(folder).items():
                entry = zipfile.ZipInfo(name)
                entry.compress_type = zipfile.ZIP_DEFLATED
                entry.external_attr = (stat.S_IFREG | (0o755 if path.stat().st_mode & 0o100 else 0o644)) << 16
                with path.open("rb") as source, archive.open(entry, "w") as packed:
                    shutil.copyfileobj(source, packed)
        too_large = file.tell() > limits.BUNDLE_BYTES and f"is larger than {limits.in_words(limits.BUNDLE_BYTES)}"
        if fault := too_large or _fault(archive.infolist()):
            advice = "Pack the run with --answers-only, or one with fewer trials."
            raise UsageError(f"No one could open this bundle: it {fault}. {advice}")


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """A folder with the archive's files, until the block ends. Errors name the archive in its place."""
    with tempfile.TemporaryDirectory(prefix="benchseal-bundle-") as scratch:
        folder = Path(scratch).resolve()
        unpack(path, folder)
        try:
            yield folder
        except BenchsealError as error:
            error.args = (str(error).replace(f"{folder}{os.sep}", f"{path}: "),)
            raise


def unpack(path: Path, folder: Path) -> None:
    """Write the regular files of an archive into an empty folder, and nowhere else."""
    content = read_bytes(path, limits.BUNDLE_BYTES)
    # Merely listing millions of entries would exhaust the memory. The margin is for the entries of packed wheels.
    if content.count(_ENTRY_MARK) > 10 * limits.BUNDLE_FILES:
        raise _refused(path, f"holds more than {limits.BUNDLE_FILES:,} files")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if fault := _fault(archive.infolist()):
                raise _refused(path, fault)
            for entry in archive.infolist():
                if not entry.is_dir():
                    _extract(archive, entry, folder / entry.filename)
    except _DAMAGE as error:
        raise _refused(path, f"is not a sound zip file ({shorten(str(error), 120) or 'it ends early'})") from None
    except (FileExistsError, NotADirectoryError):
        raise _refused(path, "gives one name to two things") from None


def _extract(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, target: Path) -> None:
    """zipfile stops at the size that an entry declares, so the limits hold for an entry that lies."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with archive.open(entry) as packed, target.open("xb") as file:
        shutil.copyfileobj(packed, file)
    target.chmod(0o700 if entry.external_attr >> 16 & 0o100 else 0o600)


def _fault(entries: Sequence[zipfile.ZipInfo]) -> str | None:
    if len(entries) > limits.BUNDLE_FILES:
        return f"holds more than {limits.BUNDLE_FILES:,} files"
    if sum(entry.file_size for entry in entries) > limits.BUNDLE_UNPACKED_BYTES:
        return f"unpacks to more than {limits.in_words(limits.BUNDLE_UNPACKED_BYTES)}"
    uses = Counter(entry.filename for entry in entries)
    for entry in entries:
        if fault := _entry_fault(entry) or (uses[entry.filename] > 1 and "is there twice"):
            return f"holds {shorten(entry.orig_filename, 100)!r}, which {fault}"
    folders = {name[: slash.start()] for name in uses for slash in re.finditer("/", name)}
    return f"holds more than {limits.BUNDLE_FILES:,} folders" if len(folders) > limits.BUNDLE_FILES else None


def _entry_fault(entry: zipfile.ZipInfo) -> str | None:
    parts = entry.filename.removesuffix("/").split("/")
    if _UNSAFE.search(entry.orig_filename + entry.filename) or {"", ".", ".."} & set(parts):
        return "is not a plain path inside the bundle"
    if len(parts) > limits.NESTING:
        return f"is nested more than {limits.NESTING} levels deep"
    if len(entry.filename.encode()) > _PATH_BYTES or any(len(part.encode()) > _NAME_BYTES for part in parts):
        return "is too long a name"
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        return "is a link or a device"
    if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is encrypted, or compressed by another method than deflate"
    may_be_large = "harness" in parts[:3] or parts[-1].endswith(".jsonl")  # a matrix's runs lie one or two folders down
    if not may_be_large and entry.file_size > limits.OUTPUT_BYTES:
        return f"is larger than {limits.in_words(limits.OUTPUT_BYTES)}"
    return None


def _refused(path: Path, fault: str) -> UsageError:
    return UsageError(f"{path} {fault}, so it was not opened. Ask for a bundle as `benchseal pack` writes it.")
