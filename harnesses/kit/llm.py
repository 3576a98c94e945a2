"""Chat completions through the gateway, which does all waiting and retrying. Safe to call from many threads."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kit.connection import post
from kit.errors import CallError

Message = Mapping[str, Any]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # JSON, if the model kept to the rules


@dataclass(frozen=True)
class Reply:
    text: str
    tool_calls: tuple[ToolCall, ...]
    message: Message  # to append to the messages; it keeps the fields that a provider wants back


def ask(prompt: str, **options: object) -> str:
    """The model's reply to one user message."""
    return chat([{"role": "user", "content": prompt}], **options).text


def asker(start: str) -> Callable[[str], str]:
    """Like `ask(start + text)`, for many texts. A long `start` is then encoded only once."""
    head, _, tail = _encode([{"role": "user", "content": f"{start}\0"}], {}).rpartition(b"\\u0000")
    return lambda text: _complete(head + json.dumps(text)[1:-1].encode() + tail).text


def chat(messages: Sequence[Message], **options: object) -> Reply:
    """One completion. Options are further fields of the request, such as `tools` or `temperature`."""
    return _complete(_encode(messages, options))


def _encode(messages: Sequence[Message], options: Mapping[str, object]) -> bytes:
    return json.dumps({"model": os.environ["BENCHSEAL_MODEL"], **options, "messages": messages}).encode()


def _complete(request: bytes) -> Reply:
    status, body = post("/chat/completions", request)
    if status != 200:
        raise CallError(f"The model call was refused with HTTP {status}: {_error_message(body)}")
    completion = json.loads(body)
    try:
        return _reply(completion["choices"][0]["message"])
    except (LookupError, TypeError, AttributeError):
        raise CallError(f"The reply is not a chat completion: {json.dumps(completion)[:300]}") from None


def _reply(message: dict[str, Any]) -> Reply:
    content = message.get("content") or ""
    text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    calls = message.get("tool_calls") or []
    echo = {"role": "assistant", "content": text or None, "tool_calls": calls}
    return Reply(text.strip(), tuple(map(_tool_call, calls)), echo if calls else {"role": "assistant", "content": text})


def _tool_call(call: dict[str, Any]) -> ToolCall:
    function = call["function"]
    arguments = function.get("arguments") or "{}"
    return ToolCall(
        call.get("id") or "",
        function.get("name") or "",
        arguments if isinstance(arguments, str) else json.dumps(arguments),
    )


def _error_message(body: bytes) -> str:
    try:
        return str(json.loads(body)["error"]["message"])[:500]
    except (ValueError, LookupError, TypeError):
        return body[:500].decode(errors="replace")
