"""A Caura server, reached with `--service caura=URL`: one agent for each conversation, one memory for each session."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from kit.memory import Hit, Session, StoreError

version = "1"
settings: dict[str, Any] = {"tenant": "default", "unit": "session"}
needs = {"services": ["caura"]}

BATCH_ITEMS = 100
MIN_CHARACTERS, MAX_CHARACTERS = 10, 10_000
QUERY_CHARACTERS = 5_000
DATE_FORMATS = ("%I:%M %p on %d %B, %Y", "%Y/%m/%d (%a) %H:%M", "%Y-%m-%d")


class Caura:
    def __init__(self) -> None:
        if "BENCHSEAL_SERVICE_CAURA" not in os.environ:
            raise StoreError("The caura memory needs a server. Name it with --service caura=URL.")
        # Caura finds duplicates within a fleet, so each attempt needs its own fleet as well as its own agent.
        self.agent = f"benchseal-{os.environ['BENCHSEAL_SCOPE']}"
        self.owner = {"tenant_id": settings["tenant"], "agent_id": self.agent, "fleet_id": self.agent}
        self.waiting: list[dict[str, Any]] = []

    def retain(self, session: Session) -> None:
        self.waiting += [
            {
                "content": piece,
                "metadata": {"source_ids": list(passage.ids)},
                "ts_valid_start": _timestamp(session.date),
                "write_mode": "strong",  # searchable once the call returns
            }
            for passage in session.passages
            for piece in _pieces(passage.text)
        ]

    def wait_ready(self) -> None:
        for start in range(0, len(self.waiting), BATCH_ITEMS):
            items = self.waiting[start : start + BATCH_ITEMS]
            # With this id the gateway may send the batch again after a lost reply: nothing is stored twice.
            headers = {"X-Bulk-Attempt-Id": f"{self.agent}-{start}"}
            results = _call("POST", "/memories/bulk", {**self.owner, "items": items}, headers)["results"]
            # The status is 200 even when every item failed.
            errors = [result.get("error") for result in results if result["status"] == "error"]
            if errors or len(results) != len(items):
                stored = len(results) - len(errors)
                raise StoreError(f"Caura stored {stored} of {len(items)} memories: {errors[0] if errors else ''}")
        self.waiting = []

    def recall(self, question: str, k: int) -> list[Hit]:
        search = {
            "tenant_id": settings["tenant"],
            "filter_agent_id": self.agent,
            "fleet_ids": [self.agent],
            "query": question[:QUERY_CHARACTERS],
            "top_k": k,
        }
        # The key tells the gateway that it may repeat this POST when an overloaded server times out.
        items = _call("POST", "/search", search, {"Idempotency-Key": os.urandom(8).hex()})["items"]
        return [Hit(item["content"], (item.get("metadata") or {}).get("source_ids", ())) for item in items]

    def cleanup(self) -> None:
        _call("DELETE", f"/memories?{urlencode(self.owner)}")  # with the tenant alone, this would empty the tenant


def _pieces(text: str) -> Iterator[str]:
    """Text that is too long for one memory is cut between lines where it can be."""
    while text:
        end = len(text) if len(text) <= MAX_CHARACTERS else text.rfind("\n", 0, MAX_CHARACTERS) + 1 or MAX_CHARACTERS
        yield text[:end].strip().ljust(MIN_CHARACTERS, ".")
        text = text[end:]


def _timestamp(date: str) -> str | None:
    for layout in DATE_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(date, layout).replace(tzinfo=UTC).isoformat()
    return None


def _call(method: str, route: str, body: object = None, headers: Mapping[str, str] | None = None) -> Any:
    """The gateway adds the key, and waits and tries again when the server is busy."""
    base = os.environ["BENCHSEAL_SERVICE_CAURA"].rstrip("/")
    content = None if body is None else json.dumps(body).encode()
    request = Request(f"{base}/api/v1{route}", content, {"Content-Type": "application/json", **(headers or {})})
    request.method = method
    try:
        with urlopen(request) as response:
            return json.loads(response.read() or "null")
    except HTTPError as error:
        said = error.read(500).decode(errors="replace")
        raise StoreError(f"Caura refused {method} {route} with HTTP {error.code}: {said}") from None
