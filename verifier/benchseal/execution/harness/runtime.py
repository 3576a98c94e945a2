"""What a harness needs from outside the sandbox: an interpreter, its packages and its model files."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path

from benchseal.base import locations, storage
from benchseal.base.download import download
from benchseal.errors import UsageError
from benchseal.execution.harness.interpreters import find_interpreter
from benchseal.model import Harness, Pin

_MODEL_PATH = re.compile(r"\w[\w.+-]*(/\w[\w.+-]*)*", re.ASCII)


@dataclass(frozen=True)
class Runtime:
    python: Path  # a real interpreter: no shim, and no link of a virtual environment
    prefix: Path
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
        node, node_modules = Path(found.path), install_npm(harness.npm, found)
    return Runtime(interpreter.path, interpreter.prefix, packages, fetch_models(harness), node, node_modules)


def fetch_models(harness: Harness) -> Path | None:
    """A folder that holds the harness's model files and nothing else."""
    if not harness.model_files:
        return None
    pins = sorted((name, pin.sha256) for name, pin in harness.model_files.items())
    folder = locations.cache() / "models" / storage.sha256(json.dumps(pins))[:16]
    checked = folder.with_suffix(".checked")
    for name, pin in harness.model_files.items():
        _check_declaration(name, pin)
        path = folder / name
        if not (path.is_file() and path.stat().st_size == pin.size and (checked.exists() or _is_pinned(path, pin))):
            download(pin, path)
    if not checked.exists():
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o755 if path.is_dir() else 0o644)  # the sandbox is another user
        storage.write(checked, "")
    return folder


def _check_declaration(name: str, pin: Pin) -> None:
    if not _MODEL_PATH.fullmatch(name):
        raise UsageError(f"The model file '{name}' needs a plain relative path, such as 'minilm/model.onnx'.")
    if not pin.url.startswith(("https://", "http://")):
        raise UsageError(f"The model file '{name}' needs a URL that starts with https:// or http://.")


def _is_pinned(path: Path, pin: Pin) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == pin.sha256
