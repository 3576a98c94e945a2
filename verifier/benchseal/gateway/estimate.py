"""A transport that calls nobody, and counts what the calls would have cost."""

from functools import cache

from benchseal.gateway.caching.leaders import CACHEABLE
from benchseal.gateway.call_limits import CallLimits
from benchseal.gateway.calls import Call, Reply
from benchseal.gateway.gateway import Charge, Transport
from benchseal.gateway.hashes import BLOCK, Prefix
from benchseal.gateway.providers.mock import CHARACTERS_PER_TOKEN, mock_reply
from benchseal.gateway.providers.prices import Prices
from benchseal.gateway.providers.provider import Provider
from benchseal.gateway.providers.tokens import Tokens
from benchseal.gateway.routes import CHAT_ROUTES
from benchseal.gateway.services import Service, ServiceRequest
from benchseal.gateway.usage import Usage

REPLY_TOKENS = 20
JSON_REPLY_TOKENS = 400  # of a harness that asks for JSON, as a memory does to extract facts


class Estimator(Transport):
    usage = uncached = flex = Usage()  # `flex` is what `usage` would be with --service-tier flex

    def __init__(self, limits: CallLimits) -> None:
        self._prices = Prices(limits.prices)
        self._tier, self._models = limits.service_tier, cache(self._prices.served)
        self._seen: set[Prefix] = set()

    def count(self, call: Call, provider: Provider, reply_tokens: int = REPLY_TOKENS) -> None:
        shared = sum(prefix in self._seen for prefix in call.prefixes) * BLOCK if call.route in CHAT_ROUTES else 0
        self._seen.update(call.prefixes)
        prompt, completion = len(call.body) // CHARACTERS_PER_TOKEN, reply_tokens if call.route in CHAT_ROUTES else 0
        tokens = Tokens(prompt, completion, shared // CHARACTERS_PER_TOKEN if shared >= CACHEABLE else 0)
        self.usage += self._prices.usage(self._models(provider, self._tier), tokens)
        self.uncached += self._prices.usage(self._models(provider, self._tier), Tokens(prompt, completion))
        self.flex += self._prices.usage(self._models(provider, "flex"), tokens)

    async def send(self, call: Call, provider: Provider, charge: Charge) -> Reply:
        if provider.backend != "builtin":
            self.count(call, provider, JSON_REPLY_TOKENS if "response_format" in call.fields else REPLY_TOKENS)
        return Reply(200, mock_reply(call, provider.backend))

    async def relay(self, call: Call, service: Service, request: ServiceRequest) -> Reply:
        return Reply(200, {"content_type": "application/json", "encoding": "utf-8", "text": "{}"})
