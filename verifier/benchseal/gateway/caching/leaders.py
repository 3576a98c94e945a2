"""Requests that share a long prefix wait for one of them to put it into the provider's cache."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from itertools import takewhile

from benchseal.gateway.hashes import Prefix

CACHEABLE = 4096  # characters: providers cache nothing under about 1,024 tokens

_HALF_LIFE_SECONDS = 150  # providers keep a prefix for five minutes at least
_GENERATION_SIZE = 50_000


class Leaders:
    def __init__(self) -> None:
        self._leading: dict[bytes, asyncio.Event] = {}
        self._warm: set[bytes] = set()
        self._cooling: set[bytes] = set()
        self._aged_at = time.monotonic()

    @asynccontextmanager
    async def turn(self, prefixes: Sequence[Prefix]) -> AsyncIterator[bool]:
        """Wait until sending is worthwhile. `prefixes` run from short to long. Yields whether others may be waiting."""
        self._age()
        while True:
            warm_length, cold = self._split(prefixes)
            shared = (digest for length, digest in reversed(cold) if length - warm_length >= CACHEABLE)
            leader = next((self._leading[digest] for digest in shared if digest in self._leading), None)
            if leader is None:
                break
            await leader.wait()
        answered, claimed = asyncio.Event(), [digest for _, digest in cold if digest not in self._leading]
        self._leading |= dict.fromkeys(claimed, answered)
        try:
            yield bool(cold) and cold[-1][0] - warm_length >= CACHEABLE
            longest_first = (digest for _, digest in reversed(prefixes))
            self._warm.update(takewhile(lambda digest: digest not in self._warm, longest_first))
        finally:
            for digest in claimed:
                del self._leading[digest]
            answered.set()

    def _split(self, prefixes: Sequence[Prefix]) -> tuple[int, Sequence[Prefix]]:
        for position in reversed(range(len(prefixes))):
            length, digest = prefixes[position]
            if digest in self._warm or digest in self._cooling:
                return length, prefixes[position + 1 :]
        return 0, prefixes

    def _age(self) -> None:
        age = time.monotonic() - self._aged_at
        if age > _HALF_LIFE_SECONDS or len(self._warm) > _GENERATION_SIZE:
            self._cooling = self._warm if age < 2 * _HALF_LIFE_SECONDS else set()
            self._warm, self._aged_at = set(), time.monotonic()
