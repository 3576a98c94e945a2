"""OpenAI's chat completions, which nearly every server speaks."""

from collections.abc import Iterator

import orjson

from benchseal.gateway.calls import Json, chat_completion, usage_fields
from benchseal.gateway.routes.route import Route

# Servers have many harmless fields of their own here, so this route lists the others.
_FORBIDDEN_FIELDS = (
    "models",
    "route",
    "plugins",
    "web_search_options",
    "data_sources",
    "mcp_servers",
    "service_tier",
    "audio",
    "prediction",
)


class Chat(Route):
    output_limit = "max_tokens"

    def forbidden(self, request: Json) -> str | None:
        tools = request.get("tools") or []
        if not isinstance(tools, list) or any(
            not isinstance(tool, dict) or tool.get("type") != "function" for tool in tools
        ):
            return "a tool that is not a function"
        for message in request.get("messages") or ():
            for part in message["content"] if isinstance(message.get("content"), list) else ():
                if not (isinstance(part, dict) and _is_inline(part)):
                    return "content that is neither text nor an inline image"
        return next((name for name in _FORBIDDEN_FIELDS if request.get(name) not in (None, "auto", "default")), None)

    def choices(self, body: Json) -> list[Json]:
        choices: list[Json] = body["choices"]
        return choices

    def reply(self, model: str, text: str, prompt_tokens: int, output_tokens: int, reply_id: str) -> Json:
        return chat_completion(model, {"content": text}, "stop", usage_fields(prompt_tokens, output_tokens), reply_id)

    def stream(self, body: Json, options: object) -> Iterator[bytes]:
        head = {name: body.get(name) for name in ("id", "created", "model")} | {"object": "chat.completion.chunk"}

        def chunk(*choices: Json, **more: object) -> bytes:
            return b"data: %b\n\n" % orjson.dumps(head | {"choices": choices, **more})

        for position, choice in enumerate(body["choices"]):
            delta = dict(choice.get("message") or {})
            if delta.get("tool_calls"):
                delta["tool_calls"] = [{"index": index, **call} for index, call in enumerate(delta["tool_calls"])]
            yield chunk({"index": position, "delta": delta, "finish_reason": None})
            yield chunk({"index": position, "delta": {}, "finish_reason": choice.get("finish_reason") or "stop"})
        if isinstance(options, dict) and options.get("include_usage"):
            yield chunk(usage=body.get("usage"))
        yield b"data: [DONE]\n\n"


def _is_inline(part: Json) -> bool:
    if part.get("type") == "image_url" and isinstance(image := part.get("image_url"), dict):
        return str(image.get("url")).startswith("data:")
    return part.get("type") in ("text", "refusal")
