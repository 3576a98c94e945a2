"""A client as its sandboxes see it: a door for each launch, and the variables that lead to it."""

import asyncio
from collections.abc import Callable, Collection
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Self

from benchseal.gateway.client import Client
from benchseal.gateway.estimate import Estimator

if TYPE_CHECKING:
    from benchseal.gateway.door import Door

DUMMY_KEY = "benchseal-dummy-key"


class Server:
    def __init__(self, client: Client) -> None:
        self._client, self._access = client, client.access
        self._doors: list[Door] = []

    def door(self, questions: Collection[int] = ()) -> Callable[[], asyncio.Protocol] | None:
        """The way in for one launch, which is asked the questions with these indexes."""
        if not (self._access.providers or self._access.services):
            return None
        _start_importing()
        opened: Door | None = None

        def connect() -> asyncio.Protocol:
            nonlocal opened
            if not opened:
                from benchseal.gateway.door import Door

                self._doors.append(opened := Door(self._client, questions))
            return opened.http()

        return connect

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.close(grace=0)
        for door in self._doors:
            door.http.pre_shutdown()
        await asyncio.gather(*(door.http.shutdown(0.05) for door in self._doors))

    def variables(self, origin: str, questions: Collection[int] = ()) -> dict[str, str]:
        access = self._access
        variables = {service.variable: f"{origin}/services/{service.name}" for service in access.services}
        if len(questions) > 1 and (access.providers or access.services):
            variables["BENCHSEAL_QUESTION_URL"] = f"{origin}/question"
        if access.providers:
            variables |= {"OPENAI_BASE_URL": f"{origin}/v1", "OPENAI_API_KEY": DUMMY_KEY}
            variables["BENCHSEAL_CONCURRENCY"] = str(access.concurrency)
        if isinstance(self._client.gateway.transport, Estimator):
            variables["BENCHSEAL_DRY_RUN"] = "1"
        if for_memory := access.memory or access.chat:
            variables |= {"ANTHROPIC_BASE_URL": origin, "ANTHROPIC_API_KEY": DUMMY_KEY}
            variables["BENCHSEAL_MEMORY_MODEL"] = for_memory.model
        if access.chat:
            variables["BENCHSEAL_MODEL"] = access.chat.model
        if access.embedding:
            variables["BENCHSEAL_EMBEDDING_MODEL"] = access.embedding.model
        return variables


@cache
def _start_importing() -> None:
    """aiohttp takes a quarter of a second to import, which can pass while the first sandbox starts."""
    asyncio.get_running_loop().run_in_executor(None, import_module, "benchseal.gateway.door")
