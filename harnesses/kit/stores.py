"""Call a store's JSON API."""

import json
import os
from collections.abc import Mapping
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from kit.errors import StoreError


def call(
    method: str,
    url: str,
    body: object = None,
    headers: Mapping[str, str] | None = None,
    *,
    may_be_missing: bool = False,
) -> Any:
    """The reply's JSON, or None for a 404 if `may_be_missing`. There is no time-out: the gateway may hold a call."""
    content = None if body is None else json.dumps(body).encode()
    request = Request(url, content, {"Content-Type": "application/json", **(headers or {})}, method=method)
    try:
        with urlopen(request) as response:
            return json.loads(response.read() or "null")
    except HTTPError as error:
        if error.code == 404 and may_be_missing:
            return None
        said = error.read(500).decode(errors="replace")
        raise StoreError(f"The store refused {method} {request.selector} with HTTP {error.code}: {said}") from None


def safe_to_repeat() -> dict[str, str]:
    """A header that lets the gateway send a POST again when an overloaded store fails."""
    return {"Idempotency-Key": os.urandom(8).hex()}
