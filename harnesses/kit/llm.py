"""Chat completions through the gateway, which does all waiting and retrying. Safe to call from many threads."""

import http.client
import json
import os
import select
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from kit.errors import CallError

Message = Mapping[str, Any]

_local = threading.local()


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
    completion = _post("/chat/completions", request)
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


def _post(route: str, request: bytes) -> Any:
    url = urlsplit(os.environ["OPENAI_BASE_URL"])
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}", "Content-Type": "application/json"}
    connection = _connection(url.netloc)
    try:
        connection.request("POST", url.path.rstrip("/") + route, request, headers)
        response = connection.getresponse()
        body = response.read()
    except (OSError, http.client.HTTPException) as error:
        connection.close()
        raise CallError(f"The gateway did not answer: {error}") from error
    if response.status != http.client.OK:
        raise CallError(f"The model call was refused with HTTP {response.status}: {_error_message(body)}")
    return json.loads(body)


def _connection(address: str) -> http.client.HTTPConnection:
    """This thread's own connection. It has no time-out, because the gateway may hold a call for long."""
    connections: dict[str, http.client.HTTPConnection] = vars(_local)
    if address not in connections:
        connections[address] = http.client.HTTPConnection(address, timeout=None)
    connection = connections[address]
    if connection.sock and select.select([connection.sock], [], [], 0)[0]:
        connection.close()  # an idle socket is readable only when the other side has closed it
    return connection


def _error_message(body: bytes) -> str:
    try:
        return str(json.loads(body)["error"]["message"])[:500]
    except (ValueError, LookupError, TypeError):
        return body[:500].decode(errors="replace")
