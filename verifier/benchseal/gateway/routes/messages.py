"""Anthropic's Messages API, without the tools that run at the provider and without anything that it keeps."""

import re
from collections.abc import Iterator
from dataclasses import replace

import orjson

from benchseal.gateway.calls import Json, Reply
from benchseal.gateway.routes.route import Route, event, objects_under, unlisted_field

THINKING_BLOCKS = ("thinking", "redacted_thinking")

_FREE = {
    *("model", "system", "messages", "tools", "tool_choice", "thinking", "output_config", "max_tokens", "stream"),
    *("stop_sequences", "temperature", "top_p", "top_k", "cache_control", "metadata"),
}
_LIMITED = {"service_tier": ("auto", "standard_only"), "speed": ("standard",)}
_NESTED = ("system", "messages", "content", "source", "tools", "cache_control")
_TYPES = re.compile(
    r"message|text|image|base64|search_result|(redacted_)?thinking|tool_(use|result|reference)|ephemeral"
    r"|custom|(bash|text_editor|memory)_\d{8}"
)
_FINISH_REASONS = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "schema_enforcement_failed": "stop",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "tool_use": "tool_calls",
    "refusal": "content_filter",
}
_DELTAS = {  # the type of a block: its fields that are streamed
    "text": ("text",),
    "thinking": ("thinking", "signature"),
}


class Messages(Route):
    output_limit = "max_tokens"
    passed_headers = ("anthropic-version",)

    def forbidden(self, request: Json) -> str | None:
        return unlisted_field(request, _FREE, _LIMITED) or next(
            filter(None, map(_forbidden_object, objects_under(request, _NESTED))), None
        )

    def choices(self, body: Json) -> list[Json]:
        message, finish_reason = to_chat_message(body)
        return [{"message": message, "finish_reason": finish_reason}]

    def reply(self, model: str, text: str, prompt_tokens: int, output_tokens: int, reply_id: str) -> Json:
        return {
            "id": reply_id,
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": [{"type": "text", "text": text}] if text else [],
            "stop_reason": "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": prompt_tokens, "output_tokens": output_tokens},
        }

    def stream(self, body: Json, options: object) -> Iterator[bytes]:
        usage = body.get("usage") or {"input_tokens": 0, "output_tokens": 0}
        ending = {name: body.get(name) for name in ("stop_reason", "stop_sequence", "stop_details")}
        started: Json = body | dict.fromkeys(ending) | {"content": [], "usage": usage | {"output_tokens": 0}}
        yield event({"type": "message_start", "message": started})
        for index, block in enumerate(body["content"]):
            empty, deltas = _in_pieces(block)
            yield event({"type": "content_block_start", "index": index, "content_block": empty})
            yield from (event({"type": "content_block_delta", "index": index, "delta": delta}) for delta in deltas)
            yield event({"type": "content_block_stop", "index": index})
        yield event({"type": "message_delta", "delta": ending, "usage": usage})
        yield event({"type": "message_stop"})

    def prompt(self, request: Json) -> list[Json]:
        system = [{"role": "system", "content": request["system"]}] if request.get("system") else []
        return [*system, *request["messages"]]

    def set_prompt(self, request: Json, prompt: list[Json]) -> None:
        if request.get("system"):
            request["system"], prompt = prompt[0]["content"], prompt[1:]
        request["messages"] = prompt

    def error(self, reply: Reply) -> Reply:
        error = reply.body["error"]
        if error["message"].startswith("'thread' is not allowed"):  # told so, the SDK's tool runner does without one
            reply, error = replace(reply, status=400), error | {"details": {"error_code": "thread_unsupported_request"}}
        return replace(reply, body={"type": "error", "error": error})


def to_chat_message(reply: Json) -> tuple[Json, str]:
    """With its finish reason. Thinking goes into `thinking_blocks`, for the harness to send back."""
    if not isinstance(reply["content"], list):
        raise TypeError
    message: Json = {"content": "".join(block["text"] for block in reply["content"] if block["type"] == "text") or None}
    if uses := [block for block in reply["content"] if block["type"] == "tool_use"]:
        message["tool_calls"] = [
            {
                "id": use["id"],
                "type": "function",
                "function": {"name": use["name"], "arguments": orjson.dumps(use["input"]).decode()},
            }
            for use in uses
        ]
    if thinking := [block for block in reply["content"] if block["type"] in THINKING_BLOCKS]:
        message["thinking_blocks"] = thinking
    reason = str(reply.get("stop_reason") or "stop")
    return message, _FINISH_REASONS.get(reason, reason)


def _forbidden_object(given: Json) -> str | None:
    """A message, a block, an image's source or a tool."""
    if not _TYPES.fullmatch(kind := str(given.get("type") or "custom")):
        return kind
    return None if given.get("ttl") in (None, "5m") else "ttl"


def _in_pieces(block: Json) -> tuple[Json, list[Json]]:
    """How a block starts, and the deltas that fill it."""
    if block["type"] == "tool_use":
        arguments = orjson.dumps(block["input"]).decode()
        return block | {"input": {}}, [{"type": "input_json_delta", "partial_json": arguments}]
    fields = _DELTAS.get(block["type"], ())
    return block | dict.fromkeys(fields, ""), [{"type": f"{name}_delta", name: block.get(name, "")} for name in fields]
