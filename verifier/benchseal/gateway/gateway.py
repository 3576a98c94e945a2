"""What the clients of one piece of work share: a way to get replies, and a way to stop."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Protocol, Self

from benchseal.gateway.calls import Call, OutageError, Reply, StopError
from benchseal.gateway.providers.provider import Provider
from benchseal.gateway.services import Service, ServiceRequest
from benchseal.gateway.usage import Usage

Charge = Callable[[Usage, float], None]
"""Records what a try cost that no reply carries: its usage, and the dollars that a budget assumes beyond that."""


class Transport(Protocol):
    """Where replies come from: `Live`, `Playback` or `Estimator`."""

    @property
    def usage(self) -> Usage:
        return Usage()

    async def send(self, call: Call, provider: Provider, charge: Charge) -> Reply:
        """The model's reply or its refusal of this very request. Anything else is an `OutageError`.

        Cancelled once, it sends nothing more but finishes a try that is being paid for. Cancelled again, it ends.
        """

    async def relay(self, call: Call, service: Service, request: ServiceRequest) -> Reply: ...

    def check(self, *providers: Provider) -> None:
        """Find out before the run what would stop its first call."""
        return

    async def close(self) -> None:
        return


class Gateway:
    """Gateways on one transport share its limits and its usage, but each stops by itself."""

    def __init__(self, transport: Transport) -> None:
        self.transport = transport
        self.stop_reason: str | None = None
        self.stopped = asyncio.Event()
        self._sending: set[asyncio.Task[object]] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.transport.close()

    @property
    def usage(self) -> Usage:
        return self.transport.usage

    async def unless_stopped(self, send: Callable[[Transport], Awaitable[Reply]]) -> Reply:
        """Uses the transport. A `StopError` from it stops the gateway, and with that every other call."""
        if self.stop_reason:
            raise OutageError(self.stop_reason)
        task = asyncio.current_task()
        assert task
        self._sending.add(task)
        try:
            return await send(self.transport)
        except StopError as error:
            self._sending.discard(task)
            raise self.stop(str(error)) from None
        except asyncio.CancelledError:
            if self.stop_reason:
                raise OutageError(self.stop_reason) from None
            raise
        finally:
            self._sending.discard(task)

    def stop(self, reason: str) -> OutageError:
        self.stop_reason = self.stop_reason or reason
        self.stopped.set()
        for task in self._sending:
            if not task.cancelling():
                task.cancel()
        return OutageError(self.stop_reason)


def is_cancelled() -> bool:
    """Whether nobody waits any more for the call that this task makes."""
    return bool((task := asyncio.current_task()) and task.cancelling())
