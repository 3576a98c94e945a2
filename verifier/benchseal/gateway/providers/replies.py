"""Read a provider's successful reply: its tokens, and whether something went wrong quietly."""

import re
from typing import Any

from benchseal.gateway.calls import CHAT, Call, Json, Problem, text_of
from benchseal.gateway.providers.prices import Tokens

_FINISH_PROBLEMS: dict[str, Problem] = {"content_filter": "filtered", "length": "cut_off"}
# Any other, such as vLLM's "abort", may mean that the server gave up halfway.
_ORDINARY_FINISH = re.compile(
    r"none|stop(_sequence)?|eos(_token)?|end(_turn)?|completed?|tool_(calls?|use)|function_call|"
)
_ONLY_REASONING = re.compile(r"\s*<think>(?:(?!</think>).)*+(?:</think>)?\s*", re.DOTALL)


def flaw_in(route: str, body: Any) -> str | None:
    """How a reply with status 200 departs from the API's shape."""
    items = body.get("choices" if route == CHAT else "data") if isinstance(body, dict) else None
    if not (isinstance(items, list) and items and all(isinstance(item, dict) for item in items)):
        return "a reply with no answer in it"
    if route == CHAT:
        return next(filter(None, map(_flaw_in_choice, items)), None)
    has_vectors = all(isinstance(item.get("embedding"), list | str) and item["embedding"] for item in items)
    return None if has_vectors else "a reply with no embedding in it"


def has_answer(body: Json) -> bool:
    """Whether a chat completion holds text or a tool call."""
    message = body["choices"][0].get("message") or {}
    text = text_of(message.get("content"))
    calls_tool = message.get("tool_calls") or message.get("function_call")
    return bool(calls_tool or (text.strip() and not _ONLY_REASONING.fullmatch(text)))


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
    return _FINISH_PROBLEMS.get(str(body["choices"][0].get("finish_reason"))) or (None if has_answer(body) else "empty")


def _flaw_in_choice(choice: Json) -> str | None:
    message, reason = choice.get("message"), str(choice.get("finish_reason"))
    if message is None and reason == "content_filter":  # as Azure sends it
        return None
    if not (isinstance(message, dict) and message.keys() & {"role", "content", "tool_calls"}):
        return "a reply with no message in it"
    calls = message.get("tool_calls") or []
    if not (
        isinstance(message.get("content"), str | list | None)
        and isinstance(calls, list)
        and all(isinstance(call, dict) and isinstance(call.get("function"), dict) for call in calls)
    ):
        return "a message that is not in the API's shape"
    is_known = reason in _FINISH_PROBLEMS or _ORDINARY_FINISH.fullmatch(reason.lower())
    return None if is_known else f"a reply that ended for the unknown reason {reason[:80]!r}"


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
