"""Read a provider's successful reply: its tokens, and whether something went wrong quietly."""

from typing import Any

from benchseal.gateway.calls import CHAT, Call, Json, Problem, text_of
from benchseal.gateway.prices import Tokens

_FINISH_PROBLEMS: dict[str, Problem] = {"content_filter": "filtered", "length": "cut_off"}


def is_whole(route: str, body: Any) -> bool:
    items = body.get("choices" if route == CHAT else "data") if isinstance(body, dict) else None
    if not (isinstance(items, list) and items and all(isinstance(item, dict) for item in items)):
        return False
    return route != CHAT or all(isinstance(c.get("message"), dict) or c.get("finish_reason") for c in items)


def tokens_in(body: Json) -> Tokens | None:
    if not _number(body, "usage", "prompt_tokens"):
        return None
    prompt = _number(body, "usage", "prompt_tokens")
    cached = _number(body, "usage", "prompt_tokens_details", "cached_tokens") or _number(body, "timings", "cache_n")
    cached = min(cached, prompt)
    written = min(_number(body, "usage", "prompt_tokens_details", "cache_write_tokens"), prompt - cached)
    # Gemini bills its thinking as output, but counts it only in the total.
    completion = max(_number(body, "usage", "completion_tokens"), _number(body, "usage", "total_tokens") - prompt)
    return Tokens(prompt, completion, cached, written)


def stated_cost(body: Json) -> float | None:
    """OpenRouter says what it charged."""
    cost = body["usage"].get("cost") if isinstance(body.get("usage"), dict) else None
    return float(cost) if isinstance(cost, int | float) else None


def quiet_problem(call: Call, body: Json, tokens: Tokens | None) -> Problem | None:
    if call.route != CHAT:
        return None
    if tokens and _was_truncated(call, tokens.prompt):
        return "truncated"
    return _FINISH_PROBLEMS.get(str(body["choices"][0].get("finish_reason")))


def _was_truncated(call: Call, prompt_tokens: int) -> bool:
    """Ollama cuts a long prompt and says nothing. Every word takes a token at least, so fewer tokens show the cut."""
    if prompt_tokens * 5 > len(call.body):
        return False
    words = sum(len(text_of(message.get("content")).split()) for message in call.request()["messages"])
    return words > 1000 and prompt_tokens < words * 0.95


def _number(value: Any, *path: str) -> int:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return int(value) if isinstance(value, int | float) and value > 0 else 0
