"""A request on its way through the gateway, and its reply."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import orjson

from benchseal.base.storage import to_compact_json
from benchseal.errors import BenchsealError
from benchseal.gateway.hashes import Hashes, Prefix
from benchseal.gateway.shared_text import SharedText
from benchseal.gateway.usage import Usage

Json = dict[str, Any]
Problem = Literal[
    "too_long",
    "truncated",
    "filtered",
    "cut_off",
    "empty",
    "malformed",  # the model could not write its tool call
    "rejected",
    "not_allowed",
    "injected",  # it was failed on purpose, and never sent
    "superseded",  # it failed in an attempt that was then made again, and only its cost still counts
]
VOID = ("injected", "superseded")  # such a call proves nothing, and its reply is not given again
Role = Literal["chat", "memory", "embedding", "other"]
"""The model that a call is for: --model or a judge, --memory-model, --embedding-model, or none."""

CHAT, RESPONSES, MESSAGES, EMBEDDINGS = "chat/completions", "responses", "messages", "embeddings"
REFUSED = "refused"  # stands for the route of a request that the gateway itself turned down
CHARGE = "charge"  # stands for the route of a cost that no reply carries

PROMPT_FIELDS = {
    CHAT: ("model", "tools", "messages"),
    RESPONSES: ("model", "tools", "instructions", "input"),
    MESSAGES: ("model", "tools", "system", "messages"),
}
_TRANSPORT_FIELDS = ("stream", "stream_options")


class OutageError(BenchsealError):
    """A call failed through no fault of the harness, so its attempt cannot be measured."""


class StopError(OutageError):
    """No call can succeed until the user acts."""


@dataclass(frozen=True)
class Call:
    route: str
    body: bytes
    sha256: str
    prefixes: list[Prefix]  # one for each whole block of the body, so that shared beginnings can be found
    fields: frozenset[str] = frozenset()
    role: Role = "other"
    headers: Mapping[str, str] = field(default_factory=dict)  # those of the harness that the provider gets too

    @classmethod
    def of_request(
        cls,
        route: str,
        request: Json,
        headers: Mapping[str, str] | None = None,
        for_memory: bool = False,
        shared: SharedText | None = None,
    ) -> "Call":
        """The prompt goes first, so that requests which share one also share their first bytes."""
        ordered = {name: request[name] for name in PROMPT_FIELDS.get(route, PROMPT_FIELDS[CHAT]) if name in request}
        ordered |= {name: request[name] for name in sorted(request) if name not in _TRANSPORT_FIELDS}
        hashes = (shared.restored if shared else Hashes.of)(route, to_compact_json(ordered))
        role = role_of(route, for_memory)
        return cls(route, hashes.body, hashes.sha256, hashes.prefixes, frozenset(ordered), role, headers or {})

    @classmethod
    def of_bytes(cls, route: str, body: bytes) -> "Call":
        hashes = Hashes.of(route, body)
        return cls(route, body, hashes.sha256, hashes.prefixes)

    def request(self) -> Json:
        """Parsed anew each time: hundreds of waiting calls hold much less memory as bytes."""
        request: Json = orjson.loads(self.body)
        return request

    def text(self) -> str:
        """Every text in the request, free of JSON's escapes, to search in."""
        return "\n".join(strings_in(self.request()))


def role_of(route: str, for_memory: bool) -> Role:
    """The chat routes count as one, or a second would earn a harness another try."""
    if route in PROMPT_FIELDS:
        return "memory" if for_memory else "chat"
    return "embedding" if route == EMBEDDINGS else "other"


@dataclass(frozen=True)
class Reply:
    status: int
    body: Any
    usage: Usage = field(default_factory=Usage)
    problem: Problem | None = None
    seconds: float = 0.0
    objection: str | None = None  # what to change, where a refusal is not shown to be the request's own fault
    for_memory: bool = False  # it is from --memory-model

    @classmethod
    def error(cls, status: int, code: str, message: str, problem: Problem | None = None) -> "Reply":
        return cls(status, {"error": {"message": message, "type": code, "code": code}}, problem=problem)


def strings_in(document: Any) -> Iterator[str]:
    """All the names and texts in a JSON value, in no set order."""
    waiting = [document]
    while waiting:
        match waiting.pop():
            case str(text):
                yield text
            case dict(fields):
                waiting += [*fields, *fields.values()]
            case list(items):
                waiting += items


def text_of(content: object) -> str:
    """The text of a message's content, which is a string or a list of parts."""
    if isinstance(content, list):
        return "".join(str(part.get("text") or "") for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else ""


def inputs_to_embed(request: Json) -> list[str | list[int]]:
    """Each is a text or a list of token ids. A request gives one of them, or a list."""
    given = request.get("input")
    is_several = isinstance(given, list) and not (given and isinstance(given[0], int))
    return [one if isinstance(one, list) else str(one) for one in (given if given and is_several else [given])]


def chat_completion(model: str, message: Json, finish_reason: str, usage: Json, reply_id: str) -> Json:
    return {
        "id": reply_id,
        "object": "chat.completion",
        "created": 0,
        "model": model,
        "choices": [{"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish_reason}],
        "usage": usage,
    }


def usage_fields(prompt: int, completion: int, cached: int = 0, written: int = 0) -> Json:
    return {
        "prompt_tokens": prompt,
        "completion_tokens": completion,
        "total_tokens": prompt + completion,
        "prompt_tokens_details": {"cached_tokens": cached, "cache_write_tokens": written},
    }
