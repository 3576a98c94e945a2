"""A Caura server, reached with `--service caura=URL`: one agent for each user, one memory for each session."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlencode

from kit.dates import parse_moment
from kit.memory import Hit, Session, StoreError
from kit.stores import call, safe_to_repeat

version = "1"
settings: dict[str, Any] = {"tenant": "default", "unit": "session"}
needs = {"services": ["caura"]}

BATCH_ITEMS = 100
MIN_CHARACTERS, MAX_CHARACTERS = 10, 10_000
QUERY_CHARACTERS = 5_000
SCOPE = os.environ["BENCHSEAL_SCOPE"]


class Caura:
    def __init__(self) -> None:
        self.waiting: dict[str, list[dict[str, Any]]] = defaultdict(list)  # the server takes two writes a second

    def retain(self, session: Session, user: str = SCOPE) -> None:
        moment = parse_moment(session.date)
        self.waiting[user] += [
            {
                "content": piece,
                "metadata": {"source_ids": list(passage.ids), "session": session.id},
                "ts_valid_start": moment and moment.isoformat(),
                "write_mode": "strong",  # searchable once the call returns
            }
            for passage in session.passages
            for piece in _pieces(passage.text)
        ]

    def wait_ready(self, user: str = SCOPE) -> None:
        waiting = self.waiting.pop(user, [])
        for start in range(0, len(waiting), BATCH_ITEMS):
            items = waiting[start : start + BATCH_ITEMS]
            # With this id the gateway may send the batch again after a lost reply: nothing is stored twice.
            headers = {"X-Bulk-Attempt-Id": os.urandom(16).hex()}
            results = _call("POST", "/memories/bulk", {**_owner(user), "items": items}, headers)["results"]
            # The status is 200 even when every item failed.
            errors = [result.get("error") for result in results if result["status"] == "error"]
            if errors or len(results) != len(items):
                stored = len(results) - len(errors)
                raise StoreError(f"Caura stored {stored} of {len(items)} memories: {errors[0] if errors else ''}")

    def recall(self, question: str, k: int, user: str = SCOPE) -> list[Hit]:
        owner = _owner(user)
        search = {
            "tenant_id": owner["tenant_id"],
            "filter_agent_id": owner["agent_id"],
            "fleet_ids": [owner["fleet_id"]],
            "query": question[:QUERY_CHARACTERS],
            "top_k": k,
        }
        items = _call("POST", "/search", search, safe_to_repeat())["items"]
        return [Hit(item["content"], (item.get("metadata") or {}).get("source_ids", ())) for item in items]

    def forget_user(self, user: str) -> None:
        _call("DELETE", f"/memories?{urlencode(_owner(user))}")  # with the tenant alone, this would empty the tenant

    def forget_session(self, user: str, session_id: str) -> None:
        _call("DELETE", f"/memories?{urlencode(_owner(user))}", {"metadata_filter": {"session": session_id}})

    def cleanup(self, user: str = SCOPE) -> None:
        self.forget_user(user)

    def store_version(self) -> str:
        return str(_call("GET", "/version")["version"])


def _owner(user: str) -> dict[str, str]:
    """Caura finds duplicates within a fleet, so each user needs a fleet as well as an agent."""
    return {"tenant_id": settings["tenant"], "agent_id": f"benchseal-{user}", "fleet_id": f"benchseal-{user}"}


def _pieces(text: str) -> Iterator[str]:
    """Text that is too long for one memory is cut between lines where it can be."""
    while text:
        end = len(text) if len(text) <= MAX_CHARACTERS else text.rfind("\n", 0, MAX_CHARACTERS) + 1 or MAX_CHARACTERS
        yield text[:end].strip().ljust(MIN_CHARACTERS, ".")
        text = text[end:]


def _call(method: str, route: str, body: object = None, headers: Mapping[str, str] | None = None) -> Any:
    return call(method, f"{os.environ['BENCHSEAL_SERVICE_CAURA'].rstrip('/')}/api/v1{route}", body, headers)
