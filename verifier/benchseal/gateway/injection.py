"""Fail a harness's model calls on purpose, to see what it makes of that."""

from dataclasses import dataclass
from typing import Literal

from benchseal.gateway.calls import Call, Reply
from benchseal.gateway.routes import CHAT_ROUTES

_STATUS = 424  # no SDK retries it, or takes it for a fault of the request
_TEXTS = {"empty": "", "malformed": '{"the reply broke off": [{"he'}


@dataclass
class InjectedFault:
    """Set one as a client's `fault`. The calls that it fails are never sent, and prove nothing about a provider."""

    calls: Literal["chat", "embeddings", "both"] = "both"
    kind: Literal["error", "empty", "malformed"] = "error"  # embeddings always get the error
    after: int = 0  # so many of those calls still go through
    injected: int = 0

    def reply_to(self, call: Call, model: str) -> Reply | None:
        """None for a call that goes through."""
        route = CHAT_ROUTES.get(call.route)
        if self.calls not in ("both", "chat" if route else "embeddings"):
            return None
        if self.after > 0:
            self.after -= 1
            return None
        self.injected += 1
        if route and self.kind != "error":
            return Reply(200, route.reply(model, _TEXTS[self.kind], 0, 0, "injected"), problem="injected")
        return Reply.error(_STATUS, "injected_fault", "benchseal fails this call on purpose.", "injected")
