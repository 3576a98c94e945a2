"""Read what a reply says that it used and cost."""

from dataclasses import dataclass
from typing import Any

from benchseal.gateway.calls import Json


@dataclass(frozen=True)
class Tokens:
    """Cache reads and writes are parts of the prompt."""

    prompt: int
    completion: int
    cached: int = 0
    written: int = 0
    stated_cost: float | None = None


def tokens_in(body: Json) -> Tokens | None:
    """From a reply on any route."""
    usage = body.get("usage")
    side, answer = ("prompt", "completion") if _number(usage, "prompt_tokens") else ("input", "output")
    prompt = _number(usage, f"{side}_tokens")
    cached = (
        _number(usage, f"{side}_tokens_details", "cached_tokens")
        or _number(usage, "prompt_cache_hit_tokens")  # DeepSeek
        or _number(body, "timings", "cache_n")  # llama.cpp
    )
    written = _number(usage, f"{side}_tokens_details", "cache_write_tokens")
    apart = _number(usage, "cache_read_input_tokens"), _number(usage, "cache_creation_input_tokens")
    if side == "input" and any(apart):  # Anthropic's count of the input leaves the cache out
        prompt, (cached, written) = prompt + sum(apart), apart
    if not prompt:
        return None
    cached = min(cached, prompt)
    # Gemini bills its thinking as output, but counts it only in the total.
    completion = max(_number(usage, f"{answer}_tokens"), _number(usage, "total_tokens") - prompt)
    return Tokens(prompt, completion, cached, min(written, prompt - cached), _stated_cost(usage))


def _stated_cost(usage: Any) -> float | None:
    """What OpenRouter says that a call cost. With the user's own key at the provider, `cost` is only its fee."""
    match usage:
        case {"is_byok": True, "cost": int() | float() as fee, "cost_details": {"upstream_inference_cost": upstream}}:
            return fee + upstream if isinstance(upstream, int | float) else None
        case {"is_byok": True}:
            return None
        case {"cost": int() | float() as cost}:
            return float(cost)
    return None


def _number(value: Any, *path: str) -> int:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return int(value) if isinstance(value, int | float) and value > 0 else 0
