"""Refuse a run that lacks what its harness or its memory declares under `needs`."""

from collections.abc import Iterator

from benchseal.errors import UsageError
from benchseal.gateway.access import Access
from benchseal.model import Harness, Needs, SandboxName


def check_needs(harness: Harness, access: Access, sandbox: SandboxName) -> None:
    """Names all that is missing at once."""
    if missing := list(_missing(harness, access, sandbox)):
        who = f"memory {harness.memory}" if harness.memory else f"harness {harness.name}"
        raise UsageError(f"The {who} needs {' It also needs '.join(missing)}")


def is_needed(need: bool | str, harness: Harness) -> bool:
    """Whether a declared need applies. A name stands for the setting that turns it on."""
    return bool(harness.settings.get(need) if isinstance(need, str) else need)


def together(harness: Needs, memory: Needs) -> Needs:
    return Needs(
        model=_either(harness.model, memory.model),
        embedding_model=_either(harness.embedding_model, memory.embedding_model),
        services=(*harness.services, *memory.services),
        sandbox=harness.sandbox or memory.sandbox,
        settings=harness.settings | memory.settings,
    )


def _either(first: bool | str, second: bool | str) -> bool | str:
    return bool(first and second) or first or second


def _missing(harness: Harness, access: Access, sandbox: SandboxName) -> Iterator[str]:
    needs = harness.needs
    for what, flag, need, provider in (
        ("a model", "--model", needs.model, access.chat or (harness.memory and access.memory)),
        ("an embedding model", "--embedding-model", needs.embedding_model, access.embedding),
    ):
        if is_needed(need, harness) and not provider:
            otherwise = f", or use --set {need}=false" if isinstance(need, str) else ""
            yield f"{what}. Name one with {flag}{otherwise}."
    given = {service.name.lower().replace("-", "_") for service in access.services}
    for name in needs.services:
        if name.lower().replace("-", "_") not in given:
            yield f"a server. Name it with --service {name}=URL."
    if needs.sandbox and sandbox == "none":
        yield "a real sandbox. Use --sandbox bwrap or docker."
