"""What a run learns about one model on one server from its replies."""

import re
from dataclasses import replace

from benchseal.gateway.calls import Reply
from benchseal.gateway.providers.habits import habits_of, makers_name
from benchseal.gateway.providers.provider import Provider

_AS_A_REASONING_MODEL = re.compile(
    r"unsupported (value|parameter): .(temperature|top_p|max_tokens)|.(temperature|top_p). is deprecated", re.IGNORECASE
)


class ServedModel:
    """A deployment or a proxy's alias may have any name. The first reply tells which model stands behind it."""

    def __init__(self, provider: Provider, asked_tier: str | None = None) -> None:
        self.provider = provider
        self.name, self.habits = provider.model, habits_of(provider.model)
        self.asked_tier = self.tier = asked_tier
        self.answered_at = 0.0

    def learn_from_body(self, body: object) -> None:
        if not (isinstance(body, dict) and body.get("usage")):
            return
        tier, name = body.get("service_tier"), body.get("model")
        self.tier = tier if isinstance(tier, str) else self.asked_tier
        is_alias = self.provider.vendor == "azure" or not makers_name(self.provider.model)
        if is_alias and isinstance(name, str) and name != self.name and makers_name(name):
            self.name, self.habits = name, habits_of(name)

    def learn_from_refusal(self, reply: Reply) -> None:
        """A deployment of a reasoning model refuses its first request before any reply can name it."""
        if reply.problem == "rejected" and _AS_A_REASONING_MODEL.search(reply.body["error"]["message"]):
            self.habits = replace(self.habits, reasons=True)
