"""Fetch a pinned file. It appears under its name only when it fits its pin, and a broken download goes on later."""

import hashlib
import os
import ssl
import sys
from functools import cache
from pathlib import Path

from filelock import FileLock
from pydantic import Field

from benchseal import limits
from benchseal.base import console, locations, storage
from benchseal.errors import BenchsealError
from benchseal.model import Pin, Value


class DownloadError(BenchsealError):
    """The file could not be had."""


class BlobPin(Value):
    """A file of which only git's hash is published."""

    url: str
    git_blob: str = Field(pattern="^[0-9a-f]{40}$")


def fits(pin: Pin | BlobPin, path: Path) -> bool:
    size = path.stat().st_size
    if isinstance(pin, Pin):
        return size == pin.size and storage.sha256_of_file(path) == pin.sha256
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha1(b"blob %d\0" % size)).hexdigest() == pin.git_blob


def fetched(pin: Pin | BlobPin, name: str) -> Path:
    """The file of that name under BENCHSEAL_DATA or the cache: downloaded if need be, and checked."""
    if not (path := locations.data(name)).exists():
        download(pin, path)
    elif not fits(pin, path):
        raise BenchsealError(
            f"{path} is not the pinned file ({_describe(pin)}). Delete it, and it is downloaded again."
        )
    return path


def download(pin: Pin | BlobPin, path: Path) -> None:
    part = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(locations.cache() / "downloading" / storage.sha256(bytes(path))):
            if path.exists():  # another command has fetched it meanwhile
                return
            _receive(pin, part, path)
            if not fits(pin, part):
                part.unlink()
                raise DownloadError(
                    f"{pin.url} did not give the pinned file ({_describe(pin)}), so nothing was kept. "
                    f"Try again, or put a good copy at {path}."
                )
            part.replace(path)
    except OSError as error:
        raise storage.cannot_write(path, error) from error


@cache
def trusted_certificates() -> ssl.SSLContext:
    """The system's, and those of REQUESTS_CA_BUNDLE, with which a company's network is often set up for Python."""
    import truststore

    # On Linux, OpenSSL reads the system's certificates itself. truststore would read them again for each connection.
    context = (
        ssl.create_default_context() if sys.platform == "linux" else truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    )
    if bundle := os.environ.get("REQUESTS_CA_BUNDLE"):
        try:
            context.load_verify_locations(**{"capath" if Path(bundle).is_dir() else "cafile": bundle})
        except OSError:
            raise ConnectionError(f"REQUESTS_CA_BUNDLE names {bundle}, which is no PEM file. Mend it") from None
    return context


def _receive(pin: Pin | BlobPin, part: Path, path: Path) -> None:
    from http.client import HTTPException, IncompleteRead
    from urllib.request import Request, urlopen

    most = pin.size if isinstance(pin, Pin) else limits.DATASET_BYTES
    have = part.stat().st_size if part.exists() and part.stat().st_size < most else 0
    console.say(f"Downloading {path.name}" + (f" ({limits.in_words(most)})" if isinstance(pin, Pin) else ""))
    try:
        request = Request(pin.url, headers={"Range": f"bytes={have}-"} if have else {})
        with urlopen(request, timeout=30, context=trusted_certificates()) as response:
            have = have if response.status == 206 else 0
            total = have + int(response.headers.get("Content-Length") or 0)
            with part.open("ab" if have else "wb") as file, console.progress(path.name, total or most) as advance:
                while have <= most and (chunk := response.read(1 << 16)):
                    have += file.write(chunk)
                    advance(have, limits.in_words(have))
            if have < min(total, most):
                raise IncompleteRead(b"", total - have)
    except (OSError, HTTPException, ValueError) as error:
        if getattr(error, "code", None) == 416:  # the part is as long as the file, or longer
            part.unlink(missing_ok=True)
        kept = " What has arrived is kept, and the next try goes on from there." if part.exists() else ""
        raise DownloadError(
            f"Cannot download {pin.url} ({getattr(error, 'reason', error)}).{kept} "
            f"If this machine is offline, fetch the file elsewhere and put it at {path}."
        ) from None


def _describe(pin: Pin | BlobPin) -> str:
    return f"{pin.size:,} bytes, sha256 {pin.sha256}" if isinstance(pin, Pin) else f"git blob {pin.git_blob}"
