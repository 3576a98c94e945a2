"""`--debug`: the harness on the user's terminal."""

import re
from contextlib import AbstractContextManager
from pathlib import Path

from benchseal.base import locations
from benchseal.execution.harness.harness import MANIFEST, bundled_names
from benchseal.execution.harness.memories import CHOSEN, FOLDER, bundled_memories
from benchseal.execution.sandboxes.protocol import Sandbox
from benchseal.execution.sandboxes.terminal import on_terminal
from benchseal.running.setup import Setup


def debugging(setup: Setup, sandbox: Sandbox) -> AbstractContextManager[Sandbox]:
    variables = {"BENCHSEAL_CONCURRENCY": "1"}  # two threads cannot share a prompt
    if "debugger.py" in setup.harness.kit:  # an older run's copy lacks it
        variables["PYTHONBREAKPOINT"] = "kit.debugger.set_trace"
    sources = _sources(setup)
    # With no sandbox, the copies are in a temporary folder whose name starts in the same way.
    copy = re.compile(rf"(?:(?:/[\w.-]+)+/benchseal-\w+|/benchseal)/({'|'.join(map(re.escape, sources))})")
    return on_terminal(sandbox, variables, lambda text: copy.sub(lambda found: sources[found[1]], text))


def _sources(setup: Setup) -> dict[str, str]:
    """Where the sandbox's files were copied from, as the user named them. The longer of two places comes first."""
    spec = setup.spec
    harness = locations.HARNESSES / spec.harness if spec.harness in bundled_names() else Path(spec.harness)
    if spec.from_run:
        harness = spec.from_run / "harness"
    sources = {
        "harness/": f"{harness.parent if harness.name == MANIFEST else harness}/",
        "lib/kit/": f"{locations.HARNESSES / 'kit'}/",
    }
    memory = bundled_memories().get(spec.memory or "") or Path(spec.memory or "").expanduser()
    if spec.memory and memory.is_dir():
        return {f"harness/{FOLDER}/": f"{memory}/", **sources}
    return {f"harness/{CHOSEN}": str(memory), **sources} if memory.suffix.lower() == ".py" else sources
