"""Read a provider's successful reply: its tokens, and whether something went wrong quietly."""

import re
from contextlib import suppress
from typing import Any

import orjson

from benchseal.gateway.calls import EMBEDDINGS, Call, Json, Problem, text_of
from benchseal.gateway.providers.prices import Tokens
from benchseal.gateway.routes import CHAT_ROUTES

_FINISH_PROBLEMS: dict[str, Problem] = {"content_filter": "filtered", "length": "cut_off"}
# Any other, such as vLLM's "abort", may mean that the server gave up halfway.
_ORDINARY_FINISH = re.compile(
    r"none|stop(_sequence)?|eos(_token)?|end(_turn)?|completed?|tool_(calls?|use)|function_call|"
)
_ONLY_REASONING = re.compile(r"\s*<think>(?:(?!</think>).)*+(?:</think>)?\s*", re.DOTALL)


def flaw_in(route: str, body: Any) -> str | None:
    """How a reply with status 200 departs from the API's shape."""
    try:
        items = body["data"] if route == EMBEDDINGS else CHAT_ROUTES[route].choices(body)
    except (AttributeError, LookupError, TypeError):
        items = None
    if not (isinstance(items, list) and items and all(isinstance(item, dict) for item in items)):
        return "a reply with no answer in it"
    if route != EMBEDDINGS:
        return next(filter(None, map(_flaw_in_choice, items)), None)
    has_vectors = all(isinstance(item.get("embedding"), list | str) and item["embedding"] for item in items)
    return None if has_vectors else "a reply with no embedding in it"


def has_answer(route: str, body: Json) -> bool:
    """Whether a chat model's reply holds text or a tool call."""
    message = CHAT_ROUTES[route].choices(body)[0].get("message") or {}
    text = text_of(message.get("content"))
    calls_tool = message.get("tool_calls") or message.get("function_call")
    return bool(calls_tool or (text.strip() and not _ONLY_REASONING.fullmatch(text)))


def tokens_in(body: Json) -> Tokens | None:
    """From a reply on any route."""
    usage = body.get("usage")
    side, answer = ("prompt", "completion") if _number(usage, "prompt_tokens") else ("input", "output")
    prompt = _number(usage, f"{side}_tokens")
    cached = _number(usage, f"{side}_tokens_details", "cached_tokens") or _number(body, "timings", "cache_n")
    written = _number(usage, f"{side}_tokens_details", "cache_write_tokens")
    apart = _number(usage, "cache_read_input_tokens"), _number(usage, "cache_creation_input_tokens")
    if side == "input" and any(apart):  # Anthropic's count of the input leaves the cache out
        prompt, (cached, written) = prompt + sum(apart), apart
    if not prompt:
        return None
    cached = min(cached, prompt)
    # Gemini bills its thinking as output, but counts it only in the total.
    completion = max(_number(usage, f"{answer}_tokens"), _number(usage, "total_tokens") - prompt)
    return Tokens(prompt, completion, cached, min(written, prompt - cached))


def bill_in(content: bytes) -> Json:
    """The part of any reply that states its usage."""
    with suppress(LookupError, TypeError, ValueError):
        return {"usage": orjson.loads(content)["usage"]}
    return {}


def stated_cost(body: Json) -> float | None:
    """OpenRouter says what it charged."""
    cost = body["usage"].get("cost") if isinstance(body.get("usage"), dict) else None
    return float(cost) if isinstance(cost, int | float) else None


def quiet_problem(call: Call, body: Json, tokens: Tokens | None) -> Problem | None:
    if call.route == EMBEDDINGS:
        return None
    if tokens and _was_truncated(call, tokens.prompt):
        return "truncated"
    reason = CHAT_ROUTES[call.route].choices(body)[0].get("finish_reason")
    return _FINISH_PROBLEMS.get(str(reason)) or (None if has_answer(call.route, body) else "empty")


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
    prompt = CHAT_ROUTES[call.route].prompt(call.request())
    words = sum(len(text_of(message.get("content")).split()) for message in prompt if "role" in message)
    return words > 1000 and prompt_tokens < words * 0.95


def _number(value: Any, *path: str) -> int:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return int(value) if isinstance(value, int | float) and value > 0 else 0
