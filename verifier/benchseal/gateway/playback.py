"""A transport that calls nobody, and answers from the record of one attempt."""

from collections import defaultdict, deque
from collections.abc import Iterable

from benchseal.gateway.calls import Call, Reply
from benchseal.gateway.gateway import Charge, Transport
from benchseal.gateway.providers.provider import Provider
from benchseal.gateway.services import Service, ServiceRequest

_NOT_ON_RECORD = "This request is not on record."
_NO_STORE = Reply(404, {"content_type": "text/plain", "encoding": "utf-8", "text": _NOT_ON_RECORD})


class Playback(Transport):
    """A request that is not on record gets an error, and the harness goes on, so that all of them are seen."""

    def __init__(self, replies: Iterable[tuple[str, Reply]]) -> None:
        self.served: set[str] = set()
        self.missed: set[str] = set()
        self.first_missed: Call | None = None
        self._replies: dict[str, deque[Reply]] = defaultdict(deque)
        for sha256, reply in replies:
            self._replies[sha256].append(reply)

    @property
    def unused(self) -> set[str]:
        return self._replies.keys() - self.served

    async def send(self, call: Call, provider: Provider, charge: Charge) -> Reply:
        while len(self._replies.get(call.sha256, ())) > 1:
            self._replies[call.sha256].popleft()  # it failed, and a resume made it again
        return self._next(call) or Reply.error(400, "not_recorded", _NOT_ON_RECORD, "rejected")

    async def relay(self, call: Call, service: Service, request: ServiceRequest) -> Reply:
        return self._next(call) or _NO_STORE

    def _next(self, call: Call) -> Reply | None:
        """A store may have given the same request several replies. They come in order, and the last one stays."""
        if not (replies := self._replies.get(call.sha256)):
            self.missed.add(call.sha256)
            self.first_missed = self.first_missed or call
            return None
        self.served.add(call.sha256)
        return replies.popleft() if len(replies) > 1 else replies[0]
