"""A request to a model, for people to read."""

import json
from collections.abc import Sequence

from benchseal.base.words import shorten
from benchseal.gateway.calls import PROMPT_FIELDS, Json, text_of
from benchseal.gateway.record import RecordedCall, with_requests
from benchseal.gateway.routes import CHAT_ROUTES
from benchseal.scoring.report import SeenRequest

_OF_A_TOOL = ("tools", "action", "arguments", "input", "output")  # in an item of the Responses API


def seen_request(task_id: str, calls: Sequence[RecordedCall]) -> SeenRequest | None:
    """One of an attempt's requests. It is chosen by hash, so that the order in which calls finished does not show."""
    chosen = min(
        (call for call in calls if call.route in CHAT_ROUTES),
        key=lambda c: (c.phase != "answer", c.for_memory, c.sha256),
        default=None,
    )
    # Putting a long request together is slow, so those that no other builds on are passed over.
    bases = {call.request.base for call in calls if call.request}
    for call, body in with_requests(call for call in calls if call is chosen or call.sha256 in bases):
        if call is chosen:
            text = shorten(describe_request(call.route, body, 1600), 8000)
            return SeenRequest(task_id=task_id, sha256=call.sha256, text=text)
    return None


def describe_request(route: str, body: bytes, length: int | None = None) -> str:
    """A chat request for people to read. With `length`, longer messages lose their middle."""
    request = json.loads(body)
    options = {name: value for name, value in request.items() if name == "model" or name not in PROMPT_FIELDS[route]}
    lines = [json.dumps(options, ensure_ascii=False)]
    if tools := request.get("tools"):
        lines.append(f"[tools] {shorten(json.dumps(tools, ensure_ascii=False), length or len(body))}")
    for message in CHAT_ROUTES[route].prompt(request):
        lines.append(f"[{message.get('role') or message.get('type')}]\n{shorten(_said(message), length or len(body))}")
    return "\n".join(lines)


def _said(message: Json) -> str:
    """Its text, and then what it has to do with tools."""
    content = message.get("content")
    parts = [part for part in content if isinstance(part, dict)] if isinstance(content, list) else []
    tools = message.get("tool_calls") or [part for part in parts if part.get("type") in ("tool_use", "tool_result")]
    tools = tools or ({} if content else {name: message[name] for name in _OF_A_TOOL if name in message})
    return text_of(content) + (json.dumps(tools, ensure_ascii=False) if tools else "")
