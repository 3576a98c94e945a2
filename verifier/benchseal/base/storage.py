"""Write files whole or not at all, and read back the ones that we wrote."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar, get_args

import orjson
from pydantic import ValidationError

from benchseal import limits
from benchseal.base.textfiles import parse_json, read_bytes
from benchseal.errors import BenchsealError, UsageError
from benchseal.model import Stored

S = TypeVar("S", bound=Stored)

_UNKNOWN = ("extra_forbidden", "literal_error", "enum", "union_tag_invalid")  # pydantic's names for such faults


def sha256(content: bytes | str) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def sha256_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cannot_write(path: Path, error: OSError) -> BenchsealError:
    return BenchsealError(f"Cannot write {path}: {error.strerror}. Free some space or choose another place.")


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends well. If `durable`, it outlasts a power cut."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                yield file
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from error


def write(path: Path, content: bytes | str, *, durable: bool = True) -> None:
    with replacing(path, durable=durable) as file:
        file.write(content.encode(errors="replace") if isinstance(content, str) else content)


def to_json(value: object) -> bytes:
    return json.dumps(value, indent=1, ensure_ascii=False).encode(errors="replace") + b"\n"


def to_compact_json(value: object) -> bytes:
    """For bytes that are kept a while. They are copied, as orjson's own hold up to eight times their length."""
    return bytes(memoryview(orjson.dumps(value)))


def save(path: Path, value: Stored) -> None:
    write(path, value.model_dump_json(indent=1) + "\n")


def load(path: Path, kind: type[S]) -> S:
    return parse(read_bytes(path, limits.RESULTS_BYTES), kind, str(path))


def load_optional(path: Path, kind: type[S]) -> S | None:
    return load(path, kind) if path.exists() else None


def parse(content: bytes, kind: type[S], name: str) -> S:
    with suppress(ValidationError):  # the slower way below names what is wrong
        return kind.model_validate_json(content)
    document = parse_json(content, name)
    found = document.get("format") if isinstance(document, dict) else None
    known = max(get_args(kind.model_fields["format"].annotation))
    if isinstance(found, int) and found > known:
        raise UsageError(f"{name} has format {found}, and this benchseal reads up to {known}. Upgrade benchseal.")
    try:
        return kind.model_validate(document)
    except ValidationError as error:
        fault = min(error.errors(), key=lambda fault: fault["type"] not in _UNKNOWN)
        place = ".".join(map(str, fault["loc"])) or "the top level"
        if fault["type"] in _UNKNOWN:
            raise UsageError(
                f"{name} has a field or value that this benchseal does not know ({place}), "
                "so a newer one may have written it. Upgrade benchseal."
            ) from None
        raise UsageError(f"{name} is not as benchseal wrote it ({place}: {fault['msg']}). Restore the file.") from None
