"""Get a bundle's harness ready to run. It is a stranger's code, and nothing is fetched on its word alone."""

import re
from collections.abc import Iterator
from dataclasses import replace

from benchseal.base.words import shorten
from benchseal.bundles.verify import Bundle
from benchseal.errors import UsageError
from benchseal.gateway.access import Access, Models
from benchseal.model import Harness
from benchseal.running.plan import Plan, plan_of
from benchseal.spec import RunSpec

_WORD = re.compile(r"[\w-]{1,64}", re.ASCII)


def plan_bundle(bundle: Bundle, spec: RunSpec, access: Access, install: bool) -> Plan:
    """What decides the answers comes from the bundle; the sandbox and its limits come from `spec`."""
    if bundle.report.answers_only:
        raise UsageError("This bundle holds no harness: it was packed with --answers-only. `verify` can rescore it.")
    _check_variables(bundle)
    record, harness = bundle.folder.record, replace(bundle.folder.harness(), recorded=bundle.folder.environment())
    if (wanted := list(_fetches(harness))) and not install:
        listed = "".join(f"\n  {' '.join(line.split())}" for line in wanted)
        raise UsageError(f"This bundle's harness needs what follows. Add --install if you agree to fetch it.{listed}")
    return plan_of(spec.with_flags(delivery=record.delivery), bundle.selection, harness, access, record.seed)


def live_access(bundle: Bundle, spec: RunSpec) -> Access:
    """Models and stores are the verifier's to name: a bundle cannot choose what their key pays for."""
    record, access = bundle.folder.record, Access.of(spec.part(Models))
    lacking = access.lacks(record.model, record.embedding_model, record.services, record.memory_model)
    access = Access(
        access.chat if record.model else None,
        access.embedding if record.embedding_model else None,
        tuple(service for service in access.services if service.name in record.services),
        access.concurrency,
        access.memory if record.memory_model else None,
    )
    is_paid = any(provider.backend != "mock" for provider in access.providers)
    if spec.budget is None and (is_paid or any("model " in flag for flag in lacking)):
        lacking.append("--budget USD")
    if lacking:
        raise UsageError(f"This runs the bundle's harness live, at your cost. Add: {shorten(' '.join(lacking), 400)}")
    return access


def _check_variables(bundle: Bundle) -> None:
    """These become part of the sandbox's environment."""
    record = bundle.folder.record
    scopes = [
        attempt.scope
        for _, attempt_dir in bundle.folder.attempts(bundle.selection)
        if (attempt := attempt_dir.attempt())
    ]
    odd = [word for word in (*record.services, *scopes) if not _WORD.fullmatch(word)]
    odd += [
        name
        for name in (record.model, record.memory_model, record.embedding_model)
        if name and (len(name) > 500 or not name.isprintable())
    ]
    if odd:
        raise UsageError(f"{shorten(odd[0], 60)!r} cannot be a model, a service or a scope. Ask for a sound bundle.")


def _fetches(harness: Harness) -> Iterator[str]:
    for line in harness.requirements:
        source = "from the bundle" if line.endswith(".whl") else "from pip's index"
        yield f"the package {line} {source}, and what it depends on from pip's index"
    for package in harness.npm:
        yield f"the package {package}, and what it depends on, from npm's registry"
    if harness.recorded and (harness.requirements or harness.npm):
        pins = (f"{name} {version}" for name, version in harness.recorded.versions().items() if name != "Python")
        yield f"in the versions that its run recorded: {', '.join(pins)}"
    for pin in harness.model_files.values():
        yield f"{pin.size:,} bytes from {pin.url}"
    if harness.image:
        yield f"the container image {harness.image}"
