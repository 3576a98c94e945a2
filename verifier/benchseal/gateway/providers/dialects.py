"""Harnesses speak OpenAI's chat format. This adapts a request to what each provider really accepts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import orjson

from benchseal.gateway.caching.breakpoints import Breakpoints
from benchseal.gateway.caching.leaders import CACHEABLE
from benchseal.gateway.calls import BLOCK, CHAT, Call, Json, Prefix
from benchseal.gateway.providers import anthropic
from benchseal.gateway.providers.provider import Provider

_REASONING = re.compile(r"o\d|gpt-([5-9]|\d\d)(?!.*chat)(?<!gpt-35)")
_GPT_VERSION = re.compile(r"gpt-(\d)(?:\.(\d+))?(?!\d)")
_NOT_FOR_REASONING = ("temperature", "top_p", "frequency_penalty", "presence_penalty", "logprobs", "top_logprobs")
_OWN_HINTS = (b'"cache_control"', b'"prompt_cache_breakpoint"', b'"prompt_cache_options"')
_DEFAULT_CAP, _DEFAULT_REASONING_CAP = 4096, 16_384


@dataclass(frozen=True)
class Outgoing:
    url: str
    headers: dict[str, str]
    body: bytes
    prefixes: Sequence[Prefix]  # those that the provider will cache
    most_output_tokens: int


def is_reasoning_model(model: str) -> bool:
    """As far as the name tells, which it does only for OpenAI's."""
    return bool(_REASONING.match(model))


async def outgoing(call: Call, provider: Provider, breakpoints: Breakpoints, capped: bool) -> Outgoing:
    """With `capped`, the reply gets a bound if it has none, since a budget could not hold without one."""
    if call.route != CHAT:
        return Outgoing(provider.url(call.route), _headers(provider), call.body, (), 0)
    prefixes: Sequence[Prefix] = call.prefixes[CACHEABLE // BLOCK - 1 :]
    reasons = is_reasoning_model(provider.model)
    is_known = reasons or provider.vendor or provider.backend == "anthropic"
    if not (capped or is_known or "max_completion_tokens" in call.fields):
        return Outgoing(provider.url(CHAT), _headers(provider), call.body, prefixes, 0)

    request = call.request()
    cap = request.get("max_completion_tokens") or request.get("max_tokens")
    if not cap and (capped or provider.backend == "anthropic"):
        cap = _DEFAULT_REASONING_CAP if reasons else _DEFAULT_CAP
    if (marker := _cache_marker(provider)) and not any(hint in call.body for hint in _OWN_HINTS):
        prefixes = await breakpoints.mark(request, marker)
        if "prompt_cache_breakpoint" in marker:
            request["prompt_cache_options"] = {"mode": "explicit"}
    most = (cap or 0) * (request.get("n") or 1)
    if provider.backend == "anthropic":
        body = anthropic.to_messages(request, cap or _DEFAULT_CAP)
        return Outgoing(provider.url("messages"), _headers(provider), orjson.dumps(body), prefixes, most)
    _adapt(request, provider, cap, reasons)
    if prefixes and provider.vendor in ("openai", "azure") and "/deployments/" not in provider.base_url:
        request.setdefault("prompt_cache_key", prefixes[0][1].hex())
    return Outgoing(provider.url(CHAT), _headers(provider), orjson.dumps(request), prefixes, most)


def _adapt(request: Json, provider: Provider, cap: int | None, reasons: bool) -> None:
    for name in ("max_tokens", "max_completion_tokens", *(_NOT_FOR_REASONING if reasons else ())):
        request.pop(name, None)
    if cap:
        # Ollama reads only the old name, and reasoning models take only the new one.
        request["max_completion_tokens" if reasons or _takes_the_new_name(provider) else "max_tokens"] = cap
    if provider.vendor == "openrouter":
        request["plugins"] = [{"id": "context-compression", "enabled": False}]


def _takes_the_new_name(provider: Provider) -> bool:
    """On Azure a deployment of any name can hold a reasoning model, but API versions before 2024-09 lack the name."""
    version = provider.base_url.partition("api-version=")[2]
    return provider.vendor == "openai" or (provider.vendor == "azure" and not "" < version < "2024-09")


def _cache_marker(provider: Provider) -> Json | None:
    """What goes on a text part to end a cached prefix, where the provider needs telling. Others refuse it."""
    if provider.backend == "anthropic" or (provider.vendor == "openrouter" and provider.model.startswith("anthropic/")):
        return {"cache_control": {"type": "ephemeral"}}
    version = _GPT_VERSION.match(provider.model)
    if version and (int(version[1]), int(version[2] or 0)) >= (5, 6):
        return {"prompt_cache_breakpoint": {"mode": "explicit"}}
    return None


def _headers(provider: Provider) -> dict[str, str]:
    headers = {"Content-Type": "application/json"}
    if provider.backend == "anthropic":
        return headers | {"x-api-key": provider.key, "anthropic-version": "2023-06-01"}
    is_entra_token = provider.key.count(".") == 2
    if provider.vendor == "azure" and not is_entra_token:
        return headers | {"api-key": provider.key}
    return headers | ({"Authorization": f"Bearer {provider.key}"} if provider.key else {})
