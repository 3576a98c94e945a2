"""Read a provider's response: a reply, a fault, or something that went wrong quietly."""

import re
from dataclasses import replace
from typing import Any

from benchseal.base.words import count
from benchseal.gateway.calls import (
    CHAT,
    EMBEDDINGS,
    RESPONSES,
    Call,
    Json,
    Problem,
    Reply,
    StopError,
    inputs_to_embed,
    text_of,
)
from benchseal.gateway.providers import anthropic
from benchseal.gateway.providers.faults import Fatal, Refusal, Retryable, find_fault
from benchseal.gateway.providers.network import Response
from benchseal.gateway.providers.provider import Provider
from benchseal.gateway.providers.tokens import Tokens
from benchseal.gateway.routes import CHAT_ROUTES

MALFORMED = (AttributeError, LookupError, TypeError, ValueError)  # raised by reading JSON of the wrong shape

_FINISH_PROBLEMS: dict[str, Problem] = {"content_filter": "filtered", "length": "cut_off"}
# Any other, such as vLLM's "abort", may mean that the server gave up halfway.
_ORDINARY_FINISH = re.compile(
    r"none|stop(_sequence)?|eos(_token)?|end(_turn)?|completed?|tool_(calls?|use)|function_call|"
)
_FILTERED_FINISH = re.compile(
    r"content_filter.*|(image_)?safety|recitation|prohibited_content|blocklist|spii|sensitive|refusal|guardrail.*",
    re.IGNORECASE,
)
_ONLY_REASONING = re.compile(r"\s*<think>(?:(?!</think>).)*+(?:</think>)?\s*", re.DOTALL)


def read_response(call: Call, provider: Provider, response: Response) -> Reply | Retryable:
    """The reply for the harness, without its usage. Raises `StopError` if no call can succeed."""
    body = response.json
    match find_fault(call, response.status, response.headers, body, response.content[:1000].decode(errors="replace")):
        case Retryable() as fault:
            return fault
        case Fatal(cause, about_key):
            raise StopError(f"{provider.host} {cause}. {provider.key_advice if about_key else ''}".rstrip())
        case Refusal(status, message, problem, objection):
            code = {"too_long": "context_length_exceeded", "filtered": "content_filter"}.get(problem)
            reply = Reply.error(status, code or "invalid_request_error", message, problem)
            return replace(reply, objection=objection and f"{provider.host} {objection}.")
    try:
        body = anthropic.to_chat_completion(body) if (call.route, provider.backend) == (CHAT, "anthropic") else body
        if call.route == CHAT:
            _unify_filtered(body["choices"])
    except MALFORMED:
        body = None
    if flaw := flaw_in(call.route, body) or _missing_vectors(call, body):
        return Retryable(flaw)
    if call.route == RESPONSES and body.get("instructions"):
        body["instructions"] = None  # an echo, which would put a whole conversation on record with each reply
    return Reply(200, body, problem=_quiet_problem(call, body, response.tokens))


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


def _unify_filtered(choices: list[Json]) -> None:
    """Gives a filtered choice OpenAI's form. Others have their own reasons, and no message for a harness to read."""
    for choice in choices:
        if _FILTERED_FINISH.fullmatch(str(choice.get("finish_reason"))):
            choice["finish_reason"] = "content_filter"
            choice["message"] = {"role": "assistant", "content": None, **(choice.get("message") or {})}


def _missing_vectors(call: Call, body: Json) -> str | None:
    if call.route != EMBEDDINGS or len(body["data"]) == (asked := len(inputs_to_embed(call.request()))):
        return None
    return f"a reply with {count(len(body['data']), 'embedding')} for {count(asked, 'input')}"


def _quiet_problem(call: Call, body: Json, tokens: Tokens | None) -> Problem | None:
    if tokens and _was_truncated(call, tokens.prompt):
        return "truncated"
    if call.route == EMBEDDINGS:
        return None
    choice = CHAT_ROUTES[call.route].choices(body)[0]
    if problem := _FINISH_PROBLEMS.get(str(choice.get("finish_reason"))):
        return problem
    return None if has_answer(call.route, body) else "filtered" if choice["message"].get("refusal") else "empty"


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
    if call.route == EMBEDDINGS:
        inputs = inputs_to_embed(call.request())
        words = sum(len(given.split() if isinstance(given, str) else given) for given in inputs)
        # Some servers count inputs, and not tokens.
        return words > 100 and len(inputs) < prompt_tokens < words * 0.95
    if prompt_tokens * 5 > len(call.body):
        return False
    prompt = CHAT_ROUTES[call.route].prompt(call.request())
    words = sum(len(text_of(message.get("content")).split()) for message in prompt if "role" in message)
    return words > 1000 and prompt_tokens < words * 0.95
