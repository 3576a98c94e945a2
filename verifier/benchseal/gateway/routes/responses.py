"""OpenAI's Responses API, without the tools that run at the provider and without anything that it keeps."""

import re
from collections.abc import Iterator

from benchseal.gateway.calls import Json, text_of
from benchseal.gateway.routes.route import Route, event, objects_under, unlisted_field

_FREE = {
    *("model", "instructions", "input", "tools", "tool_choice", "parallel_tool_calls", "max_tool_calls", "text"),
    *("reasoning", "include", "max_output_tokens", "temperature", "top_p", "top_logprobs", "stream", "stream_options"),
    *("prompt_cache_key", "prompt_cache_retention", "metadata", "client_metadata", "safety_identifier", "user"),
}
_LIMITED: dict[str, tuple[object, ...]] = {
    "store": (False,),
    "background": (False,),
    "truncation": ("disabled",),
    "service_tier": ("auto", "default"),
    "prompt_cache_options": tuple(
        {**mode, **ttl} for mode in ({}, {"mode": "implicit"}, {"mode": "explicit"}) for ttl in ({}, {"ttl": "30m"})
    ),
}
_REASONING = {"effort", "summary", "generate_summary", "context"}
_NESTED = ("input", "content", "output", "tools", "environment", "prompt_cache_breakpoint")
_TYPES = re.compile(
    r"message|(input|output|reasoning)_text|input_image|refusal|reasoning|additional_tools|namespace|local|custom"
    r"|(function|custom_tool|(local_)?shell|apply_patch)(_call(_output)?)?|tool_search(_call|_output)?"
)
_FINISH_REASONS = {"completed": "stop", "max_output_tokens": "length"}
_DELTAS = {  # the type of an item or a part: its field that is streamed, and the events' name
    "output_text": ("text", "output_text"),
    "refusal": ("refusal", "refusal"),
    "function_call": ("arguments", "function_call_arguments"),
    "custom_tool_call": ("input", "custom_tool_call_input"),
}


class Responses(Route):
    output_limit = "max_output_tokens"
    text_part = "input_text"
    passed_headers = ("x-openai-internal-codex-responses-lite",)

    def forbidden(self, request: Json) -> str | None:
        reasoning = request.get("reasoning")
        return (
            unlisted_field(request, _FREE, _LIMITED)
            or (unlisted_field(reasoning, _REASONING, {"mode": ("standard",)}) if isinstance(reasoning, dict) else None)
            or next(filter(None, map(_forbidden_object, objects_under(request, _NESTED))), None)
        )

    def choices(self, body: Json) -> list[Json]:
        if not isinstance(output := body["output"], list):
            raise TypeError
        parts = [part for item in output if item["type"] == "message" for part in item["content"]]
        calls = [{"function": item} for item in output if item["type"].endswith("_call")]
        message = {"content": "".join(part["text"] for part in parts if part["type"] != "refusal"), "tool_calls": calls}
        reason = (body.get("incomplete_details") or {}).get("reason") or body.get("status")
        return [{"message": message, "finish_reason": _FINISH_REASONS.get(str(reason), reason)}]

    def reply(self, model: str, text: str, prompt_tokens: int, output_tokens: int, reply_id: str) -> Json:
        part = {"type": "output_text", "text": text, "annotations": []}
        message = {"id": f"msg_{reply_id}", "type": "message", "role": "assistant", "status": "completed"}
        return {
            "id": reply_id,
            "object": "response",
            "created_at": 0,
            "model": model,
            "status": "completed",
            "output": [message | {"content": [part]}],
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": prompt_tokens,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": output_tokens,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": prompt_tokens + output_tokens,
            },
        }

    def stream(self, body: Json, options: object) -> Iterator[bytes]:
        for number, (name, data) in enumerate(_events(body)):
            yield event({"type": f"response.{name}", "sequence_number": number, **data})

    def prompt(self, request: Json) -> list[Json]:
        given, instructions = request.get("input") or [], request.get("instructions")
        items = [{"role": "user", "content": given}] if isinstance(given, str) else given
        return [{"role": "developer", "content": text_of(instructions)}, *items] if instructions else items

    def set_prompt(self, request: Json, prompt: list[Json]) -> None:
        """Instructions become a message, as only that can hold a cache breakpoint."""
        request.pop("instructions", None)
        request["input"] = prompt


def _forbidden_object(given: Json) -> str | None:
    """An item, a part or a tool. An item with an id alone refers to a stored one."""
    kind = str(given.get("type") or ("item_reference" if "id" in given and "role" not in given else "message"))
    if not _TYPES.fullmatch(kind) or (kind == "tool_search" and given.get("execution") != "client"):
        return kind
    if given.get("file_id") or not str(given.get("image_url") or "data:").startswith("data:"):
        return "an image that is not inline"
    return None if given.get("ttl") in (None, "30m") else "ttl"


def _events(body: Json) -> Iterator[tuple[str, Json]]:
    started: Json = body | {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    yield "created", {"response": started}
    yield "in_progress", {"response": started}
    for index, item in enumerate(body["output"]):
        place, is_message = {"output_index": index, "item_id": item.get("id")}, item["type"] == "message"
        empty = item | {"content": []} if is_message else _emptied(item)
        yield "output_item.added", {"output_index": index, "item": empty}
        for position, part in enumerate(item["content"] if is_message else ()):
            within = place | {"content_index": position}
            yield "content_part.added", within | {"part": _emptied(part)}
            yield from _delta(part, within | {"logprobs": []})
            yield "content_part.done", within | {"part": part}
        yield from _delta(item, place)
        yield "output_item.done", {"output_index": index, "item": item}
    yield "incomplete" if body.get("status") == "incomplete" else "completed", {"response": body}


def _emptied(whole: Json) -> Json:
    return whole | {_DELTAS[whole["type"]][0]: ""} if whole["type"] in _DELTAS else whole


def _delta(whole: Json, place: Json) -> Iterator[tuple[str, Json]]:
    if whole["type"] in _DELTAS:
        field, name = _DELTAS[whole["type"]]
        yield f"{name}.delta", place | {"delta": whole.get(field) or ""}
        yield f"{name}.done", place | {field: whole.get(field) or ""}
