"""Fetch a pinned file. It appears under its name only when its size and hash are right."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from benchseal import limits
from benchseal.base import console, storage
from benchseal.errors import BenchsealError
from benchseal.model import Pin


class DownloadError(BenchsealError):
    """The file could not be had."""


def download(pin: Pin, path: Path) -> None:
    console.say(f"Downloading {path.name} ({limits.in_words(pin.size)})")
    digest, size = hashlib.sha256(), 0
    with storage.replacing(path) as file, console.progress(path.name, pin.size) as advance:
        for chunk in _chunks(pin.url, path):
            size += len(chunk)
            if size > pin.size:
                break
            digest.update(chunk)
            file.write(chunk)
            advance(size, limits.in_words(size))
        if (size, digest.hexdigest()) != (pin.size, pin.sha256):
            raise DownloadError(
                f"{pin.url} did not give the pinned file ({pin.size:,} bytes, sha256 {pin.sha256}), "
                f"so nothing was kept. Try again, or put a good copy at {path}."
            )


def _chunks(url: str, path: Path) -> Iterator[bytes]:
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        with urlopen(url, timeout=30) as response:
            while chunk := response.read(1 << 16):
                yield chunk
    except (OSError, HTTPException, ValueError) as error:
        raise DownloadError(
            f"Cannot download {url} ({getattr(error, 'reason', error)}). "
            f"If this machine is offline, fetch the file elsewhere and put it at {path}."
        ) from None
