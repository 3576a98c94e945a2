"""What the clients of one piece of work share: a way to get replies, a count of their cost, and a way to stop."""

import asyncio
from typing import Protocol, Self

from benchseal.gateway.calls import Call, OutageError, Reply
from benchseal.gateway.providers.provider import Provider
from benchseal.gateway.services import Service, ServiceRequest
from benchseal.gateway.usage import Usage


class Transport(Protocol):
    """Where replies come from: `Live`, `Playback` or `Estimator`. It counts usage on the gateway, and may stop it."""

    async def send(self, gateway: "Gateway", call: Call, provider: Provider) -> Reply:
        """The model's reply or its refusal of this very request. Anything else is an `OutageError`."""

    async def relay(self, gateway: "Gateway", call: Call, service: Service, request: ServiceRequest) -> Reply: ...

    def check(self, *providers: Provider) -> None:
        """Find out before the run what would stop its first call."""
        return

    async def close(self) -> None:
        return


class Gateway:
    """Gateways on one transport share its limits, but each counts and stops by itself."""

    def __init__(self, transport: Transport, usage: Usage | None = None) -> None:
        self.transport = transport
        self.usage = usage or Usage()
        self.answered_at = 0.0
        self.stop_reason: str | None = None
        self.stopped = asyncio.Event()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.transport.close()

    def stop(self, reason: str) -> OutageError:
        self.stop_reason = self.stop_reason or reason
        self.stopped.set()
        return OutageError(self.stop_reason)
