"""What a harness needs from outside the sandbox: an interpreter, its packages and its model files."""

from dataclasses import dataclass
from pathlib import Path

from benchseal.execution.harness.interpreters import find_interpreter
from benchseal.execution.harness.model_files import fetch_models
from benchseal.model import Environment, Harness


@dataclass(frozen=True)
class Runtime:
    python: Path  # a real interpreter: no shim, and no link of a virtual environment
    prefix: Path
    environment: Environment
    packages: Path | None = None
    models: Path | None = None
    node: Path | None = None
    node_modules: Path | None = None

    def programs(self) -> dict[str, Path]:
        """What comes first on the harness's PATH."""
        return {"python": self.python, "python3": self.python} | ({"node": self.node} if self.node else {})


def provide(harness: Harness) -> Runtime:
    """Install and download on first use; afterwards everything comes from the cache."""
    interpreter = find_interpreter(harness.python)
    packages = node = node_modules = None
    if harness.requirements:
        from benchseal.execution.harness.packages import install_packages

        packages = install_packages(harness, interpreter)
    if harness.npm:
        from benchseal.execution.harness.npm import find_node, install_npm

        found = find_node()
        node, node_modules = Path(found.path), install_npm(harness.npm, found, harness.recorded)
    environment = environment_of(interpreter.version, packages, node_modules)
    return Runtime(
        interpreter.path, interpreter.prefix, environment, packages, fetch_models(harness), node, node_modules
    )


def environment_of(python: str | None, packages: Path | None, node_modules: Path | None) -> Environment:
    if not (packages or node_modules):
        return Environment(python=python)
    from benchseal.execution.harness.npm import npm_versions
    from benchseal.execution.harness.packages import pip_versions

    pip, npm = pip_versions(packages) if packages else {}, npm_versions(node_modules) if node_modules else {}
    return Environment(python=python, pip=pip, npm=npm)
