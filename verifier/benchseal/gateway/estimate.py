"""A gateway that calls nobody, and counts what the calls would have cost."""

from benchseal.gateway.caching.leaders import CACHEABLE
from benchseal.gateway.calls import CHAT, Call, Reply
from benchseal.gateway.gateway import Gateway
from benchseal.gateway.hashing import BLOCK, Prefix
from benchseal.gateway.providers.mock import CHARACTERS_PER_TOKEN, mock_reply
from benchseal.gateway.providers.prices import Tokens
from benchseal.gateway.providers.provider import Provider
from benchseal.gateway.services import Service, ServiceRequest
from benchseal.model import RunSpec, Usage

REPLY_TOKENS = 20


class Estimator(Gateway):
    def __init__(self, spec: RunSpec) -> None:
        super().__init__(spec)
        self.uncached = Usage()
        self._seen: set[Prefix] = set()

    def check(self, *providers: Provider) -> None:
        """An estimate needs no key, and says so itself if a price is unknown."""

    async def send(self, call: Call, provider: Provider) -> Reply:
        shared = sum(prefix in self._seen for prefix in call.prefixes) * BLOCK if call.route == CHAT else 0
        self._seen.update(call.prefixes)
        prompt, completion = len(call.body) // CHARACTERS_PER_TOKEN, REPLY_TOKENS if call.route == CHAT else 0
        self.usage += self.priced(
            provider, Tokens(prompt, completion, shared // CHARACTERS_PER_TOKEN if shared >= CACHEABLE else 0)
        )
        self.uncached += self.priced(provider, Tokens(prompt, completion))
        return Reply(200, mock_reply(call))

    async def relay(self, call: Call, service: Service, request: ServiceRequest) -> Reply:
        raise self.stop(f"A dry run does not call the service {service.name}. Try a real run with --limit 1 instead.")
