"""The sandboxes of this machine."""

from collections.abc import Collection
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from benchseal.execution.sandboxes.bubblewrap.mounts import find_bwrap
from benchseal.execution.sandboxes.bubblewrap.sandbox import open_bubblewrap
from benchseal.execution.sandboxes.plain import open_plain
from benchseal.execution.sandboxes.protocol import Limits, Sandbox, SandboxError
from benchseal.model import Harness, SandboxName

REAL_SANDBOXES: tuple[SandboxName, ...] = ("bwrap", "docker")  # the better one first


def obstacle(name: SandboxName) -> str | None:
    """Why a sandbox cannot be used here, or None if it can."""
    try:
        if name == "bwrap":
            find_bwrap()
        elif name == "docker":
            from benchseal.execution.sandboxes.docker.engine import connect

            connect().close()
    except SandboxError as error:
        return str(error)
    return None


def open_local(
    name: SandboxName, harness: Harness, caps: Limits, private: Collection[Path]
) -> AbstractAsyncContextManager[Sandbox]:
    if name == "docker":
        from benchseal.execution.sandboxes.docker.sandbox import open_docker

        return open_docker(harness, caps)
    if name == "none":
        return open_plain(harness, caps)
    return open_bubblewrap(harness, caps, private)
