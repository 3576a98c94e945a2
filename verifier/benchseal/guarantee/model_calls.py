"""Watch a memory's calls to its models at the gateway, and make them fail."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager

from benchseal.gateway.client import Client
from benchseal.gateway.injection import InjectedFault
from benchseal.guarantee.history import Fault, ModelKind

_SECONDS_OF_A_FAULT = 4.0  # from the first failed call. A sound memory may keep trying until one succeeds


class ModelCalls:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._received = client.received = []
        self.made = Counter[ModelKind]()
        self.asked_for_json = False

    def take_new(self) -> Iterator[tuple[ModelKind, str]]:
        """The text of each request since the last time."""
        while self._received:
            call = self._received.pop(0)
            model: ModelKind = "embedding" if call.role == "embedding" else "chat"
            text = call.text()
            self.made[model] += 1
            if model == "chat" and ({"response_format", "tools"} & call.fields or "json" in text.lower()):
                self.asked_for_json = True
            yield model, text

    @asynccontextmanager
    async def failing(self, fault: Fault) -> AsyncIterator[Callable[[], bool]]:
        """Yields a function that tells whether a call has been failed yet."""
        injected = self._client.fault = InjectedFault(
            calls="chat" if fault.model == "chat" else "embeddings",
            kind="malformed" if fault.malformed else "error",
            after=fault.after,
        )

        async def end_in_time() -> None:
            await until(lambda: injected.injected > 0)
            await asyncio.sleep(_SECONDS_OF_A_FAULT)
            self._client.fault = None

        ending = asyncio.ensure_future(end_in_time())
        try:
            yield lambda: injected.injected > 0
        finally:
            ending.cancel()
            self._client.fault = None


async def until(condition: Callable[[], bool]) -> None:
    while not condition():
        await asyncio.sleep(0.02)
