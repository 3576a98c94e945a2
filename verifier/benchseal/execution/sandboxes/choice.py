"""Pick the best sandbox that this machine has, and never run a stranger's code without one unasked."""

from collections.abc import Collection
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from benchseal.errors import UsageError
from benchseal.execution.sandboxes.bubblewrap import open_bubblewrap
from benchseal.execution.sandboxes.bubblewrap_view import INSTALL_LINE, find_bwrap
from benchseal.execution.sandboxes.plain import open_plain
from benchseal.execution.sandboxes.protocol import Limits, Sandbox, SandboxError
from benchseal.model import Harness, RunSpec, SandboxName


def obstacle(name: SandboxName) -> str | None:
    """Why a sandbox cannot be used here, or None if it can."""
    try:
        if name == "bwrap":
            find_bwrap()
        elif name == "docker":
            raise SandboxError("Docker is not supported yet.")
    except SandboxError as error:
        return str(error)
    return None


def choose_sandbox(spec: RunSpec, harness: Harness) -> SandboxName:
    wanted = spec.sandbox
    if spec.cluster:
        raise UsageError("--cluster is not supported yet.")
    if harness.image and wanted not in ("auto", "docker"):
        raise UsageError(f"The harness {harness.name} names an image, so it needs --sandbox docker.")
    if wanted != "auto" or harness.image:
        name: SandboxName = "docker" if wanted == "auto" else wanted
        if problem := obstacle(name):
            raise SandboxError(problem)
        return name
    if not (problem := obstacle("bwrap")):
        return "bwrap"
    if not obstacle("docker"):
        return "docker"
    if harness.bundled:
        return "none"
    raise UsageError(
        f"There is no sandbox here, and {harness.name} holds code that is not benchseal's own. "
        f"{problem if INSTALL_LINE in problem else INSTALL_LINE}\n"
        "Or start Docker. To run code that you trust as a plain process, give --sandbox none."
    )


def open_sandbox(
    name: SandboxName, harness: Harness, caps: Limits, private: Collection[Path] = (), cluster: str | None = None
) -> AbstractAsyncContextManager[Sandbox]:
    """`private` folders stay out of sight even where they lie inside a system folder."""
    return (open_bubblewrap if name == "bwrap" else open_plain)(harness, caps, private)
