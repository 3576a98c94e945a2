"""Bring a line of an older calls.jsonl to today's format. The package's other migrations lie above this layer."""

from typing import Any

from benchseal.gateway.calls import CHARGE, REFUSED


def changes_to_call(version: int, route: str, status: int, reply: Any) -> dict[str, Any]:
    """The fields to replace. Before format 3, a cost that no reply carried was stored as a refusal with status 502."""
    if version < 3 and (route, status) == (REFUSED, 502):
        assumed = reply.get("assumed_usd") if isinstance(reply, dict) else None
        dollars = assumed if isinstance(assumed, float) else 0.0
        return {"format": 3, "route": CHARGE, "status": 0, "reply": None, "assumed_usd": dollars}
    return {}
