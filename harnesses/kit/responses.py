"""A chat with tools over OpenAI's Responses API, for the models that take tools only there."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Json = Mapping[str, "Any"]

_ITEMS = "response_items"  # in an assistant's message: the reply as it came, with its encrypted reasoning
_TOOLS_ONLY_HERE = re.compile(r"gpt-(5\.([6-9]|\d\d)|[6-9])")
_LIMITS = ("max_tokens", "max_completion_tokens")


def is_needed(model: str, messages: Sequence[Json], options: Json) -> bool:
    """From GPT-5.6 on, chat completions refuse tools unless reasoning is off."""
    has_tools = options.get("tools") and options.get("reasoning_effort") != "none"
    return bool(_TOOLS_ONLY_HERE.match(model) and (has_tools or any(_ITEMS in message for message in messages)))


def to_request(model: str, messages: Sequence[Json], options: Json) -> Json:
    request = {"max_output_tokens" if name in _LIMITS else name: value for name, value in options.items()}
    # Unlike chat completions, this API takes a function to be strict unless it is told otherwise.
    request["tools"] = [{"strict": False, **_flat(tool, "function")} for tool in options.get("tools") or ()]
    if isinstance(choice := options.get("tool_choice"), Mapping):
        request["tool_choice"] = _flat(choice, "function")
    if effort := request.pop("reasoning_effort", None):
        request["reasoning"] = {"effort": effort}
    if wanted := request.pop("response_format", None):
        request["text"] = {"format": _flat(wanted, "json_schema")}
    return {"model": model, **request, "input": [item for message in messages for item in _items(message)]}


def to_choice(reply: Json) -> dict[str, Any]:
    output = reply["output"]
    reason = (reply.get("incomplete_details") or {}).get("reason")
    message = {
        "content": [part for item in output if item["type"] == "message" for part in item["content"]],
        "tool_calls": [
            {"id": item["call_id"], "type": "function", "function": {key: item[key] for key in ("name", "arguments")}}
            for item in output
            if item["type"] == "function_call"
        ],
        _ITEMS: output,
    }
    return {"message": message, "finish_reason": "length" if reason == "max_output_tokens" else reason}


def _flat(given: Json, name: str) -> Json:
    return {"type": given["type"], **given.get(name, {})}


def _items(message: Json) -> Iterator[Json]:
    content = message.get("content")
    if isinstance(content, list):
        content = [_part(part, message["role"]) for part in content]
    calls = {
        call["id"]: {"type": "function_call", "call_id": call["id"], **call["function"]}
        for call in message.get("tool_calls") or ()
    }
    if _ITEMS in message:  # a call goes back as the message has it, where a malformed one has been mended
        yield from ({**item, **calls.get(item.get("call_id"), {})} for item in message[_ITEMS])
    elif message["role"] == "tool":
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": content}
    else:
        yield from [{"role": message["role"], "content": content}] if content else []
        yield from calls.values()


def _part(part: Json, role: str) -> Json:
    if part["type"] == "image_url":
        return {"type": "input_image", "image_url": part["image_url"]["url"]}
    return {**part, "type": "output_text" if role == "assistant" else "input_text"}
