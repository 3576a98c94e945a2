"""Turn the flags of `benchseal guarantees` into a plan. All that can be wrong with them shows here."""

import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from benchseal.base.words import shorten
from benchseal.errors import UsageError
from benchseal.execution.harness.harness import harness_sha256
from benchseal.execution.harness.needs import check_needs, is_needed
from benchseal.execution.harness.settings import as_typed
from benchseal.gateway.access import Access, Models
from benchseal.gateway.providers.provider import HASHED_WORDS, find_provider
from benchseal.guarantee.catalogue import GUARANTEES, RATES, known_names
from benchseal.guarantee.history import Abilities
from benchseal.running.flags import with_implied_flags
from benchseal.running.resume import new_run_id
from benchseal.running.setup import Setup, harness_for, set_up
from benchseal.scoring.findings import MOCK, Finding, no_sandbox
from benchseal.spec import RunSpec

SECONDS_FOR_AN_OPERATION = 60
_SHORT_PATH = 8  # a longer one in a service's address may be a key, and is not stored


@dataclass(frozen=True)
class GuaranteePlan:
    setup: Setup
    names: tuple[str, ...]  # the guarantees and rates to test
    allowed: tuple[str, ...]
    seed: int
    seconds: float  # for each operation

    def new_folder(self) -> Path:
        spec = self.setup.spec
        folder = spec.runs_root / (spec.run_id or new_run_id("guarantees"))
        if folder.exists():
            raise UsageError(f"{folder} already exists, and a run is never overwritten. Choose another --run-id.")
        return folder

    def command(self) -> tuple[str, ...]:
        spec, access = self.setup.spec, self.setup.access
        flags = [
            ("--memory", spec.memory),
            *(("--set", f"{name}={as_typed(value)}") for name, value in spec.settings.items()),
            ("--model", access.chat and access.chat.model),
            ("--memory-model", access.memory and access.memory.model),
            ("--embedding-model", not self._has_free_embedder and access.embedding and access.embedding.model),
            *(("--service", f"{name}={_shown(url)}") for name, url in spec.services.items()),
            ("--sandbox", spec.sandbox != "auto" and spec.sandbox),
            ("--budget", spec.budget is not None and f"{spec.budget:g}"),
            ("--timeout", self.seconds != SECONDS_FOR_AN_OPERATION and f"{self.seconds:g}"),
        ]
        return ("benchseal", "guarantees", *(word for flag, value in flags if value for word in (flag, value)))

    def signature(self, abilities: Abilities) -> str:
        harness, access, given = self.setup.harness, self.setup.access, self.setup.spec.settings
        parts = {
            "guarantees": "v1",
            "seed": str(self.seed),
            "memory": f"{harness.memory}@{harness_sha256(harness)[:12]}",
            "store": abilities.store_version,
            "settings": ",".join(f"{name}={shorten(as_typed(given[name]), 24)}" for name in sorted(given)),
            "model": f"{chat.backend}/{chat.model}" if (chat := access.memory or access.chat) else "none",
            "embedding": access.embedding.model if access.embedding else None,
            "sandbox": self.setup.sandbox,
        }
        return " | ".join(f"{name}:{' '.join(value.split())}" for name, value in parts.items() if value)

    def findings(self) -> tuple[Finding, ...]:
        mock = [MOCK] * any(provider.backend == "mock" for provider in self.setup.access.providers)
        unsandboxed = [no_sandbox(is_bundled=self.setup.harness.bundled)] * (self.setup.sandbox == "none")
        return (*mock, *unsandboxed)

    def notes(self, leftovers: Sequence[str] = ()) -> Iterator[str]:
        """What a reader of the report should know. `leftovers` are the scopes that a remote store may still hold."""
        if self._has_free_embedder:
            yield (
                "A free built-in embedder stood in for an embedding model. It matches words and not "
                "meanings, which is enough here, since each question repeats the words of its fact."
            )
        if self.setup.access.services:
            yield "A remote store was used. Its own files and model calls cannot be seen, and it was not killed."
        if leftovers:
            yield (
                "The store may still hold invented facts, since the memory did not delete them or could not safely be "
                f"asked to. Delete the users whose names begin with {', '.join(leftovers)}."
            )

    @property
    def _has_free_embedder(self) -> bool:
        return self.setup.access.embedding is not None and self.setup.access.embedding.backend == "builtin"


def plan_guarantees(spec: RunSpec, only: Iterable[str] = (), allow: Iterable[str] = ()) -> GuaranteePlan:
    if not spec.memory:
        raise UsageError("Name the memory to test with --memory, such as --memory sqlite or --memory my_memory.py.")
    names = known_names(only, with_rates=True) or (*GUARANTEES, *RATES)
    allowed = known_names(allow, with_rates=False)
    spec = with_implied_flags(spec)
    harness, access = harness_for(spec), Access.of(spec.part(Models))
    if not access.embedding and is_needed(harness.needs.embedding_model, harness):
        access = replace(access, embedding=find_provider(HASHED_WORDS, "EMBEDDING"))
    # A run starts more, to keep a model busy. Here most of the time goes to starting the memory again and again.
    setup = set_up(spec.model_copy(update={"jobs": spec.jobs or os.cpu_count()}), harness, access)
    check_needs(harness, setup.access, setup.sandbox)
    seed = secrets.randbelow(1_000_000) if spec.seed is None else spec.seed
    seconds = spec.timeout if "timeout" in spec.model_fields_set else SECONDS_FOR_AN_OPERATION
    return GuaranteePlan(setup, names, allowed, seed, seconds)


def _shown(url: str) -> str:
    return url if len(urlsplit(url).path) <= _SHORT_PATH else "URL"
