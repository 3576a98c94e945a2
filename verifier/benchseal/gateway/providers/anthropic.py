"""Translate between OpenAI's chat format and Anthropic's own, which is the one that caches."""

import orjson

from benchseal.gateway.calls import Json, chat_completion, usage_fields
from benchseal.gateway.routes.messages import THINKING_BLOCKS, to_chat_message

_TOOL_CHOICES = {"auto": "auto", "required": "any", "none": "none"}


def to_messages(request: Json, max_tokens: int) -> Json:
    system: list[Json] = []
    messages: list[Json] = []
    for message in request["messages"]:
        role, blocks = message["role"], _blocks(message)
        if role in ("system", "developer"):
            system += blocks
        elif messages and (messages[-1]["role"] == "assistant") == (role == "assistant"):
            messages[-1]["content"] += blocks
        elif blocks:
            messages.append({"role": "assistant" if role == "assistant" else "user", "content": blocks})
    if wish := _format_wish(request.get("response_format") or {}):
        system.append({"type": "text", "text": wish})
    stop = request.get("stop")
    optional = {
        "system": system,
        "stop_sequences": [stop] if isinstance(stop, str) else stop,
        "tools": [_tool(tool["function"]) for tool in request.get("tools") or ()],
        "tool_choice": _tool_choice(request),
        **_cache_mark(request),
    }
    present = {name: value for name, value in optional.items() if value}
    if isinstance(temperature := request.get("temperature"), int | float):
        present["temperature"] = min(temperature, 1)  # OpenAI's goes up to 2
    if (effort := request.get("reasoning_effort")) == "none":
        present["thinking"] = {"type": "disabled"}
    elif effort:
        present["output_config"] = {"effort": "low" if effort == "minimal" else effort}
    return {"model": request["model"], "max_tokens": max_tokens, **present, "messages": messages}


def to_chat_completion(reply: Json) -> Json:
    message, finish_reason = to_chat_message(reply)
    usage = _usage(reply["usage"])
    return chat_completion(reply.get("model", ""), message, finish_reason, usage, reply.get("id", ""))


def _usage(usage: Json) -> Json:
    read, written = usage.get("cache_read_input_tokens") or 0, usage.get("cache_creation_input_tokens") or 0
    # Anthropic's input_tokens leaves the cache out; OpenAI's prompt_tokens includes it.
    return usage_fields(usage["input_tokens"] + read + written, usage["output_tokens"], read, written)


def _blocks(message: Json) -> list[Json]:
    content = message.get("content") or []
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    blocks = [_block(part) for part in parts if part.get("type") != "text" or part["text"].strip()]
    if message["role"] == "tool":
        return [{"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": blocks}]
    for call in message.get("tool_calls") or ():
        function = call["function"]
        arguments = orjson.loads(function.get("arguments") or "{}")
        blocks.append({"type": "tool_use", "id": call["id"], "name": function["name"], "input": arguments})
    return [*(block for block in message.get("thinking_blocks") or () if block["type"] in THINKING_BLOCKS), *blocks]


def _block(part: Json) -> Json:
    if part["type"] != "image_url":
        return part | _cache_mark(part)
    media_type, _, data = part["image_url"]["url"].removeprefix("data:").partition(";base64,")
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


def _cache_mark(marked: Json) -> Json:
    """Always for the usual five minutes. An hour is billed at a rate that the prices do not have."""
    return {"cache_control": {"type": "ephemeral"}} if marked.get("cache_control") else {}


def _tool(function: Json) -> Json:
    schema = function.get("parameters") or {"type": "object", "properties": {}}
    return {"name": function["name"], "description": function.get("description") or "", "input_schema": schema}


def _tool_choice(request: Json) -> Json | None:
    if not request.get("tools"):
        return None
    choice = request.get("tool_choice") or "auto"
    chosen: Json = (
        {"type": _TOOL_CHOICES[choice]}
        if isinstance(choice, str)
        else {"type": "tool", "name": choice["function"]["name"]}
    )
    if request.get("parallel_tool_calls") is False and choice != "none":
        chosen["disable_parallel_tool_use"] = True
    return chosen


def _format_wish(response_format: Json) -> str | None:
    if response_format.get("type") not in ("json_object", "json_schema"):
        return None
    schema = (response_format.get("json_schema") or {}).get("schema")
    fitting = f" It must fit this JSON Schema: {orjson.dumps(schema).decode()}" if schema else ""
    return f"Reply with one JSON object and nothing else.{fitting}"
