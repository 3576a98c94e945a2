"""Find the files of a log, whatever their packing, and read them within the limits."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from benchseal import limits
from benchseal.base.console import say
from benchseal.base.textfiles import as_text, as_utf8
from benchseal.errors import UsageError

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv")
_SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")
_EXPORTED = re.compile(r"conversations(-\d+)?\.json")  # ChatGPT splits a large export
_GZIP_MARK = b"\x1f\x8b"
_NAMED_FILES = 10


@dataclass(frozen=True)
class LogFile:
    path: Path
    member: str | None  # its name within a zip file
    size: int

    @property
    def name(self) -> str:
        return as_text(f"{self.path}/{self.member}" if self.member else self.path)

    @property
    def origin(self) -> Path:
        """The file or, for the parts of an export, what holds them. It stands for the user where a log names none."""
        path = self.path.resolve() / (self.member or "")
        return path.parent if _EXPORTED.fullmatch(path.name) else path

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The content as UTF-8. Whatever goes wrong in reading it becomes an error that names the file."""
        try:
            with zipfile.ZipFile(self.path).open(self.member) if self.member else self.path.open("rb") as file:
                is_packed = file.read(len(_GZIP_MARK)) == _GZIP_MARK
                file.seek(0)
                unpacked: Any = gzip.GzipFile(fileobj=file) if is_packed else file
                yield as_utf8(unpacked, self.name)
        except UnicodeDecodeError:
            raise UsageError(f"{self.name} is not UTF-8 text, as a large file has to be. Save it as UTF-8.") from None
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile, NotImplementedError) as error:
            raise UsageError(f"Cannot read {self.name}: {error}. Check the path, or copy the file again.") from None


def find_files(paths: Sequence[Path]) -> list[LogFile]:
    """The logs in files, folders and zip files, each once."""
    files = list({(file.path.resolve(), file.member): file for path in paths for file in _files_at(path)}.values())
    if sum(file.size for file in files) > limits.CHAT_LOG_BYTES:
        raise _too_large()
    return files


def _files_at(path: Path) -> list[LogFile]:
    if path.is_dir():
        sizes = {file.relative_to(path).as_posix(): file.stat().st_size for file in path.rglob("*") if file.is_file()}
        return [LogFile(path / name, None, sizes[name]) for name in _logs_among(list(sizes), path)]
    if not path.is_file():
        raise UsageError(f"There is no file, folder or dataset {path}. Check the path.")
    if path.suffix.casefold() in _SPREADSHEETS:
        raise UsageError(f"{path} is a spreadsheet. Save it as CSV.")
    if path.suffix.casefold() != ".zip":
        return [LogFile(path, None, path.stat().st_size)]
    try:
        with zipfile.ZipFile(path) as archive:
            members = {member.filename: member for member in archive.infolist() if not member.is_dir()}
    except (OSError, zipfile.BadZipFile) as error:
        raise UsageError(f"Cannot read {path}: {error}. Download it again.") from None
    if any(member.flag_bits & 1 for member in members.values()):
        raise UsageError(f"{path} has a password. Unpack it, and give the folder.")
    return [LogFile(path, name, members[name].file_size) for name in _logs_among(list(members), path)]


def _logs_among(names: list[str], holder: Path) -> list[str]:
    """An export has other JSON files beside its conversations, such as the account's details."""
    visible = sorted(name for name in names if not any(part.startswith((".", "__")) for part in name.split("/")))
    exported = [name for name in visible if _EXPORTED.fullmatch(PurePosixPath(name).name)]
    logs = exported or [name for name in visible if name.casefold().removesuffix(".gz").endswith(_SUFFIXES)]
    if not logs:
        raise UsageError(f"{holder} holds no JSON, JSON Lines, CSV or TSV file. Check the path.")
    if others := sorted(set(visible) - set(logs)):
        more = f" and {len(others) - _NAMED_FILES:,} more" if len(others) > _NAMED_FILES else ""
        say(as_text(f"Passed over in {holder}: {', '.join(others[:_NAMED_FILES])}{more}."))
    return logs


def _too_large() -> UsageError:
    limit = limits.in_words(limits.CHAT_LOG_BYTES)
    return UsageError(f"These logs are larger than the limit of {limit}. Give those of fewer users.")


@dataclass
class Meter:
    """Counts the bytes that are read, since a packed file does not say how many it holds, nor JSON where a row ends."""

    advance: Callable[[int], None] = lambda _: None
    total: int = 0
    _record_began: int = 0

    def end_record(self) -> None:
        self._record_began = self.total

    def count(self, size: int, name: str) -> None:
        self.total += size
        self.advance(self.total)
        if self.total > limits.CHAT_LOG_BYTES:
            raise _too_large()
        if self.total - self._record_began > limits.CHAT_RECORD_BYTES:
            raise UsageError(
                f"{name} has a row or conversation of more than the limit of "
                f"{limits.in_words(limits.CHAT_RECORD_BYTES)}. Split it, or look for a quote that is never closed."
            )

    def reading(self, file: IO[bytes], name: str) -> IO[bytes]:
        self.end_record()
        return io.BufferedReader(_Metered(file, name, self), 64 * 1024)


class _Metered(io.RawIOBase):
    def __init__(self, file: IO[bytes], name: str, meter: Meter) -> None:
        self._file, self._name, self._meter = file, name, meter

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = self._file.read(len(buffer))
        self._meter.count(len(content), self._name)
        buffer[: len(content)] = content
        return len(content)
