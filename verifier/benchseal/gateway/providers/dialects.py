"""Adapt a harness's request to what each provider really accepts."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchseal.base.storage import to_compact_json
from benchseal.gateway.caching.breakpoints import Breakpoints
from benchseal.gateway.caching.leaders import CACHEABLE
from benchseal.gateway.calls import CHAT, EMBEDDINGS, MESSAGES, RESPONSES, Call, Json
from benchseal.gateway.hashes import BLOCK, Prefix
from benchseal.gateway.providers import anthropic
from benchseal.gateway.providers.habits import Habits
from benchseal.gateway.providers.provider import Provider
from benchseal.gateway.providers.served_model import ServedModel
from benchseal.gateway.routes import CHAT_ROUTES

_SAMPLING = ("temperature", "top_p", "top_k", "frequency_penalty", "presence_penalty", "logprobs", "top_logprobs")
_OWN_HINTS = (b'"cache_control"', b'"prompt_cache_breakpoint"', b'"prompt_cache_options"')
_NO_HABITS = Habits()
_DEFAULT_CAP, _DEFAULT_REASONING_CAP = 4096, 16_384


@dataclass(frozen=True)
class Outgoing:
    url: str
    headers: dict[str, str]
    body: bytes
    prefixes: Sequence[Prefix]  # those that the provider will cache
    most_output_tokens: int


async def outgoing(call: Call, model: ServedModel, breakpoints: Breakpoints, capped: bool) -> Outgoing:
    """With `capped`, the reply gets a bound if it has none, since a budget could not hold without one."""
    provider, habits = model.provider, model.habits
    if call.route == EMBEDDINGS:
        return Outgoing(provider.url(call.route), _headers(provider, call), call.body, (), 0)
    prefixes: Sequence[Prefix] = call.prefixes[CACHEABLE // BLOCK - 1 :]
    is_known = habits != _NO_HABITS or model.asked_tier or provider.vendor or provider.backend == "anthropic"
    if call.route == CHAT and not (capped or is_known or "max_completion_tokens" in call.fields):
        return Outgoing(provider.url(CHAT), _headers(provider, call), call.body, prefixes, 0)

    request, route = call.request(), CHAT_ROUTES[call.route]
    cap = request.pop("max_completion_tokens", None) or request.get(route.output_limit)
    if not cap and (capped or provider.backend == "anthropic"):
        cap = _DEFAULT_REASONING_CAP if habits.reasons else _DEFAULT_CAP
    if (marker := _cache_marker(provider, habits, call.route)) and not any(hint in call.body for hint in _OWN_HINTS):
        prompt = route.prompt(request)
        prefixes = await breakpoints.mark(request, prompt, marker, route.text_part)
        route.set_prompt(request, prompt)
        if "prompt_cache_breakpoint" in marker:
            request["prompt_cache_options"] = {"mode": "explicit"}
    if habits.reasons and not _samples_after_all(request, habits):
        request = {name: value for name, value in request.items() if name not in _SAMPLING}
    most = (cap or 0) * (request.get("n") or 1)
    if (call.route, provider.backend) == (CHAT, "anthropic"):
        body = anthropic.to_messages(request, cap or _DEFAULT_CAP)
        return Outgoing(provider.url(MESSAGES), _headers(provider, call), to_compact_json(body), prefixes, most)
    _adapt(request, call.route, provider, habits, cap)
    if model.asked_tier and call.route != MESSAGES:
        request["service_tier"] = model.asked_tier
    is_openai = provider.vendor in ("openai", "azure") and "/deployments/" not in provider.base_url
    if prefixes and is_openai and call.route != MESSAGES:
        request.setdefault("prompt_cache_key", prefixes[0][1].hex())
    return Outgoing(provider.url(call.route), _headers(provider, call), to_compact_json(request), prefixes, most)


def _samples_after_all(request: Json, habits: Habits) -> bool:
    """OpenAI's reasoning models take sampling settings once reasoning is turned off."""
    effort = request.get("reasoning_effort") or (request.get("reasoning") or {}).get("effort")
    return effort == "none" and habits.reasons_as_openai


def _adapt(request: Json, route: str, provider: Provider, habits: Habits, cap: int | None) -> None:
    limit, reasons = CHAT_ROUTES[route].output_limit, habits.reasons_as_openai
    request.pop(limit, None)
    if cap:
        # Ollama reads only the old name, and reasoning models take only the new one.
        is_renamed = route == CHAT and (reasons or _takes_the_new_name(provider))
        request["max_completion_tokens" if is_renamed else limit] = cap
    if route == RESPONSES:
        _keep_no_state(request, reasons or "reasoning" in request)
    if provider.vendor == "openrouter":
        request["plugins"] = [{"id": "context-compression", "enabled": False}]


def _keep_no_state(request: Json, reasons: bool) -> None:
    """The provider stores a response unless it is told not to. Reasoning then has to travel with the harness."""
    request["store"] = False
    if reasons:
        request["include"] = list(dict.fromkeys([*(request.get("include") or ()), "reasoning.encrypted_content"]))
    if isinstance(request.get("input"), list):  # reasoning with an id alone would be looked up among stored items
        request["input"] = [
            item
            for item in request["input"]
            if item.get("type") != "reasoning" or item.get("encrypted_content") or item.get("content")
        ]


def _takes_the_new_name(provider: Provider) -> bool:
    """On Azure a deployment of any name can hold a reasoning model, but API versions before 2024-09 lack the name."""
    version = provider.base_url.partition("api-version=")[2]
    return provider.vendor == "openai" or (provider.vendor == "azure" and not "" < version < "2024-09")


def _cache_marker(provider: Provider, habits: Habits, route: str) -> Json | None:
    """What goes on a text part to end a cached prefix, where the provider needs telling. Others refuse it."""
    if provider.backend == "anthropic" or habits.is_claude:
        return None if route == RESPONSES else {"cache_control": {"type": "ephemeral"}}
    if habits.takes_breakpoints and route != MESSAGES:
        return {"prompt_cache_breakpoint": {"mode": "explicit"}}
    return None


def _headers(provider: Provider, call: Call) -> dict[str, str]:
    headers = {"Content-Type": "application/json"}
    if provider.backend == "anthropic" or call.route == MESSAGES:
        headers["anthropic-version"] = "2023-06-01"
    headers |= call.headers
    if provider.backend == "anthropic":
        return headers | {"x-api-key": provider.key}
    is_entra_token = provider.key.count(".") == 2
    if provider.vendor == "azure" and not is_entra_token:
        return headers | {"api-key": provider.key}
    return headers | ({"Authorization": f"Bearer {provider.key}"} if provider.key else {})
