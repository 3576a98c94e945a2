"""Chats with the model through the gateway, which does all waiting and retrying. Safe to call from many threads."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping, Sequence

from kit import responses
from kit.calls import question_headers
from kit.connection import post
from kit.errors import CallError, under_test
from kit.reasoning import marks_reasoning, without_reasoning
from kit.task import model_name
from kit.values import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Message = Mapping[str, "Any"]

_REASONING_PARTS = ("thinking", "redacted_thinking", "reasoning", "reasoning_text", "reasoning_content", "summary_text")
# Beside tool calls, by DeepSeek, OpenRouter, Anthropic and OpenAI.
_WANTED_BACK = ("reasoning_content", "reasoning_details", "thinking_blocks", "response_items")
_PROBLEMS = {"length": "cut_off", "content_filter": "filtered", "context_length_exceeded": "too_long"}
_WRAPPED = re.compile(r"\A<(?:answer|response)>|</(?:answer|response)>\Z")


class ToolCall(Value):
    id: str
    name: str
    arguments: str  # JSON, if the model kept to the rules


class Reply(Value):
    text: str  # without the model's reasoning
    tool_calls: tuple[ToolCall, ...]
    message: Message  # to append to the messages; it keeps the fields that a provider wants back
    problem: str | None = None  # "cut_off" or "filtered", if the reply ended early

    def answer(self) -> str:
        return as_answer(self.text, self.problem)


def model_options(temperature: str, reasoning_effort: str) -> dict[str, object]:
    """The options that these two settings ask for. An empty one leaves the choice to the server."""
    options: dict[str, object] = {"temperature": float(temperature)} if temperature else {}
    return options | ({"reasoning_effort": reasoning_effort} if reasoning_effort else {})


def ask(prompt: str, **options: object) -> str:
    """The model's reply to one user message."""
    return chat([{"role": "user", "content": prompt}], **options).text


def asker(start: str) -> Callable[[str], str]:
    """Like `ask(start + text)`, for many texts. A long `start` is then encoded only once."""
    reply = replier(start)
    return lambda text: reply(text).text


def replier(start: str, **options: object) -> Callable[[str], Reply]:
    """Like `asker`, with the whole reply."""
    head, _, tail = _encode([{"role": "user", "content": "\0"}], options).rpartition(b"\\u0000")
    head += _escaped(start)
    return lambda text: _complete(b"".join((head, _escaped(text), tail)), capped=_is_capped(options))


def chat(messages: Sequence[Message], **options: object) -> Reply:
    """One reply. Options are further fields of a chat completion's request, such as `tools` or `temperature`."""
    model = _model(options)
    if responses.is_needed(model, messages, options):
        return _complete(_as_json(responses.to_request(model, messages, options)), "/responses")
    return _complete(_encode(messages, options), capped=_is_capped(options))


def as_answer(text: str, problem: str | None = None) -> str:
    """A reply's text as the answer to a question. If nothing is there, the question fails and the report says why."""
    if answer := _WRAPPED.sub("", without_reasoning(text)).strip():
        return answer
    why = "was stopped by the provider's filter" if problem == "filtered" else "was empty, cut off, or only reasoning"
    message = f"The model gave no answer: its reply {why}."
    raise under_test(CallError(message, problem=problem or "empty"))


def _model(options: Mapping[str, object]) -> str:
    if model := options.get("model") or model_name():
        return str(model)
    raise RuntimeError("The harness called a model, but the run has none. Give --model")


def _is_capped(options: Mapping[str, object]) -> bool:
    return bool(options.get("max_tokens") or options.get("max_completion_tokens"))


def _encode(messages: Sequence[Message], options: Mapping[str, object]) -> bytes:
    return _as_json({"model": _model(options), **options, "messages": messages})


def _as_json(value: object) -> bytes:
    """Half an emoji is replaced, since providers refuse a request that holds one."""
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def _escaped(text: str) -> bytes:
    """The inside of its JSON string. Taken byte by byte, a long text with one emoji is not four times as large."""
    return json.dumps(text.encode(errors="replace").decode("latin-1"), ensure_ascii=False)[1:-1].encode("latin-1")


def _complete(request: bytes, route: str = "/chat/completions", *, capped: bool = False) -> Reply:
    status, body = post(route, request, question_headers())
    if status != 200:
        raise under_test(_refusal(status, body))
    try:
        reply = json.loads(body)
        return _reply(responses.to_choice(reply) if route == "/responses" else reply["choices"][0], capped=capped)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise CallError(f"The reply is not a chat completion: {body[:300].decode(errors='replace')}") from None


def _reply(choice: dict[str, Any], *, capped: bool) -> Reply:
    message, problem = choice["message"], _PROBLEMS.get(str(choice.get("finish_reason")))
    problem = "filtered" if message.get("refusal") else problem
    text, calls = _text(message, cut_off=problem == "cut_off" and not capped), message.get("tool_calls") or []
    echo: dict[str, Any] = {"role": "assistant", "content": text}
    if calls:
        echo.update({name: message[name] for name in _WANTED_BACK if message.get(name) is not None})
        echo.update(content=text or None, tool_calls=list(map(_well_formed, calls)))
    return Reply(text, tuple(map(_tool_call, calls)), echo, problem)


def _well_formed(call: dict[str, Any]) -> dict[str, Any]:
    """Servers refuse a conversation that holds a malformed tool call, though their own model made it."""
    made = _tool_call(call)
    try:
        arguments = made.arguments if isinstance(json.loads(made.arguments), dict) else "{}"
    except (ValueError, RecursionError):
        arguments = "{}"
    name = re.sub(r"[^A-Za-z0-9_-]", "_", made.name)[:64] or "unnamed"
    return {**call, "function": {**call["function"], "name": name, "arguments": arguments}}


def _text(message: dict[str, Any], *, cut_off: bool) -> str:
    content = message.get("content") or ""
    parts = [{"text": content}] if isinstance(content, str) else content
    spoken = [part for part in parts if part.get("type") not in _REASONING_PARTS and not part.get("thought")]
    text = "".join(part.get("text") or "" for part in spoken)
    apart = str(message.get("reasoning_content") or message.get("reasoning") or "").strip()
    is_apart = "response_items" in message or "thinking_blocks" in message
    # Where a chat template opens the reasoning, a reply that is cut off before it closes bears no mark at all.
    if cut_off and not is_apart and spoken == parts and apart in ("", text.strip()) and not marks_reasoning(text):
        return ""
    return without_reasoning(text)


def _tool_call(call: dict[str, Any]) -> ToolCall:
    function = call["function"]
    arguments = function.get("arguments") or "{}"
    return ToolCall(
        call.get("id") or "",
        function.get("name") or "",
        arguments if isinstance(arguments, str) else json.dumps(arguments),
    )


def _refusal(status: int, body: bytes) -> CallError:
    try:
        error = json.loads(body)["error"]
        said, problem = str(error["message"])[:500], _PROBLEMS.get(error.get("code"))
    except (ValueError, LookupError, TypeError):
        said, problem = body[:500].decode(errors="replace"), None
    return CallError(f"The model call was refused with HTTP {status}: {said}", problem=problem)
