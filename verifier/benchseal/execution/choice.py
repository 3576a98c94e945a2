"""Pick the best sandbox that there is, and never run a stranger's code without one unasked."""

import os
from collections.abc import Callable, Collection
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from benchseal.errors import UsageError
from benchseal.execution.sandboxes.local import obstacle, open_local
from benchseal.execution.sandboxes.protocol import Limits, Sandbox, SandboxError
from benchseal.model import Harness, SandboxName


@dataclass(frozen=True)
class Isolation:
    """Where the user wants a harness to run."""

    sandbox: SandboxName | Literal["auto"] = "auto"
    cluster: str | None = None


@dataclass(frozen=True)
class Choice:
    sandbox: SandboxName
    slots: int | None = None  # how many sandboxes a remote cluster has room for


def has_dask() -> bool:
    return all(map(find_spec, ("distributed", "cryptography")))


def choose_sandbox(wanted: Isolation, harness: Harness) -> Choice:
    if harness.image and wanted.sandbox not in ("auto", "docker"):
        raise UsageError(f"The harness {harness.name} names an image, so it needs --sandbox docker.")
    if wanted.cluster:
        _check_cluster(wanted)
    if wanted.cluster and wanted.cluster != "local":
        from benchseal.execution.cluster.survey import survey

        found = survey(wanted.cluster)
        return Choice(_best(wanted, harness, found.obstacles.get), found.slots)
    return Choice(_best(wanted, harness, obstacle))


def _check_cluster(wanted: Isolation) -> None:
    if wanted.sandbox == "none":
        raise UsageError("Workers run a harness only in a sandbox. Leave out --sandbox none, or --cluster.")
    if not has_dask():
        raise UsageError("--cluster needs Dask. In a clone of benchseal, run: pip install '.[cluster]'")


def _best(wanted: Isolation, harness: Harness, obstacle_to: Callable[[SandboxName], str | None]) -> SandboxName:
    if wanted.sandbox != "auto" or harness.image:
        name: SandboxName = "docker" if wanted.sandbox == "auto" else wanted.sandbox
        if problem := obstacle_to(name):
            raise SandboxError(problem)
        return name
    if not (problem := obstacle_to("bwrap")):
        return "bwrap"
    if not (no_docker := obstacle_to("docker")):
        return "docker"
    if wanted.cluster:
        raise SandboxError(f"The workers have no sandbox in common.\n{problem}\n{no_docker}")
    if os.name != "posix":
        raise SandboxError(f"On Windows a harness runs only in Docker or WSL. {no_docker}")
    if harness.bundled:
        return "none"
    raise UsageError(
        f"There is no sandbox here, and {harness.name} holds code that is not benchseal's own. "
        "Run `benchseal doctor` for the commands that install bubblewrap or start Docker. "
        "To run code that you trust as a plain process, give --sandbox none."
    )


def open_sandbox(
    name: SandboxName, harness: Harness, caps: Limits, private: Collection[Path] = (), cluster: str | None = None
) -> AbstractAsyncContextManager[Sandbox]:
    """`private` folders stay out of sight even where they lie inside a system folder."""
    if cluster:
        from benchseal.execution.cluster.messages import Assignment
        from benchseal.execution.cluster.sandbox import open_cluster

        return open_cluster(cluster, Assignment(name, harness, caps, tuple(private)))
    return open_local(name, harness, caps, private)
