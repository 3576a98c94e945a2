"""Find a real Python interpreter. A shim or a virtual environment's link would point at nothing inside a sandbox."""

import json
import os
import platform
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchseal.errors import BenchsealError, UsageError

KIT_NEEDS = ">=3.11"
_DESCRIBE = (
    "import json,platform,sys; print(json.dumps([sys._base_executable,sys.base_prefix,platform.python_version()]))"
)


@dataclass(frozen=True)
class Interpreter:
    path: Path
    prefix: Path
    version: str


@cache
def find_interpreter(specifier: str | None) -> Interpreter:
    """Our own if it will do, else the first that fits: on PATH, then among those of pyenv and uv."""
    own = _real(getattr(sys, "_base_executable", sys.executable), sys.base_prefix, platform.python_version())
    if specifier is None or fits(own.version, specifier):
        return own
    for path in _candidates():
        with suppress(ValueError):  # it did not describe itself
            found = _real(*json.loads(output_of(path, "-I", "-c", _DESCRIBE, seconds=30)))
            if fits(found.version, f"{KIT_NEEDS},{specifier}"):
                return found
    raise BenchsealError(
        f"The harness needs Python {specifier}, and this machine has no such Python that is also {KIT_NEEDS}. "
        "Install one, with pyenv or uv for example, or put it on PATH."
    )


def fits(version: str, specifier: str) -> bool:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        return SpecifierSet(specifier).contains(version.rstrip("+"), prereleases=True)
    except InvalidSpecifier:
        raise UsageError(f"python = '{specifier}' is not a version specifier. Write it like '>=3.12'.") from None


def _real(executable: str, prefix: str, version: str) -> Interpreter:
    return Interpreter(Path(executable).resolve(), Path(prefix).resolve(), version)


def _candidates() -> Iterator[Path]:
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    uv = Path(os.environ.get("UV_PYTHON_INSTALL_DIR") or Path.home() / ".local/share/uv/python")
    on_path = [Path(folder) for folder in os.get_exec_path() if Path(folder).is_absolute()]
    for folder in (*on_path, *sorted(pyenv.glob("versions/*/bin")), *sorted(uv.glob("*/bin"))):
        yield from (path for path in sorted(folder.glob("python3.*")) if re.fullmatch(r"python3\.\d\d", path.name))


def output_of(*command: str | Path, seconds: float = 60) -> bytes:
    """What a program of this machine prints, or nothing if it fails."""
    with suppress(OSError, subprocess.SubprocessError):
        ended = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=seconds)
        return ended.stdout
    return b""
