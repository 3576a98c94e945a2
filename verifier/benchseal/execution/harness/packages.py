"""Install requirements into a cached folder of their own. Wheels only: installing runs none of their code."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

from packaging.utils import canonicalize_name

from benchseal.base import console, locations, storage
from benchseal.errors import BenchsealError, UsageError
from benchseal.execution.harness import earlier_installs, wheels
from benchseal.execution.harness.interpreters import Interpreter
from benchseal.model import Harness

PINNED = "The versions are those that the run recorded, so they may also need its Python and its index. "
NO_DEPS = "no-deps"  # `name[no-deps]==1` leaves out a package's own dependencies, for when their pins cannot be met

_PIP_INSTALL = ("install", "--only-binary=:all:", "--no-input", "--no-user", "--progress-bar=off")
_PIP_SETTINGS = {"PIP_REQUIRE_VIRTUALENV": "0", "PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_ROOT_USER_ACTION": "ignore"}
_LINES_OF_ERROR = 12
# pip chooses wheels for --platform, but has no option for markers: it would follow those of this machine.
_PIP_WITH_MARKERS = """
import runpy
from pip._vendor.packaging.markers import Marker
evaluate = Marker.evaluate
Marker.evaluate = lambda self, environment=None, **more: evaluate(self, {!r} | dict(environment or ()), **more)
runpy.run_module("pip", run_name="__main__")
"""


@dataclass(frozen=True)
class Platform:
    """A Linux with CPython that is not this machine's, such as a container image."""

    python_version: str  # "3.12"
    machine: str  # as `uname -m` prints it
    glibc: tuple[int, int] | None = (2, 28)  # None for musl

    def pip_options(self) -> list[str]:
        if self.glibc is None:
            systems = ["musllinux_1_2", "musllinux_1_1"]
        else:
            systems = [*(f"manylinux_2_{minor}" for minor in range(self.glibc[1], 4, -1)), "manylinux2014"]
        platforms = [f"--platform={system}_{self.machine}" for system in systems]
        return [f"--python-version={self.python_version}", "--implementation=cp", *platforms]

    def markers(self) -> dict[str, str]:
        return {
            "os_name": "posix",
            "sys_platform": "linux",
            "platform_system": "Linux",
            "platform_machine": self.machine,
            "platform_python_implementation": "CPython",
            "implementation_name": "cpython",
            "implementation_version": self.python_version,
            "python_full_version": self.python_version,
            "python_version": ".".join(self.python_version.split(".")[:2]),
        }

    def is_our_python(self) -> bool:
        return self.python_version.split(".")[:2] == list(platform.python_version_tuple()[:2])


def install_packages(harness: Harness, target: Interpreter | Platform) -> Path | None:
    """The folder to put on PYTHONPATH."""
    if not harness.requirements:
        return None
    local = {line: _local_wheel(harness, line) for line in harness.requirements if wheels.is_path(line)}
    wanted = sorted(storage.sha256(local[line]) if line in local else line for line in harness.requirements)
    system = [sys.platform, platform.machine()] if isinstance(target, Interpreter) else [target.markers()]
    key = [wanted, repr(target), *system]
    pins = harness.recorded.pip if harness.recorded else {}
    key += [pins] if pins and pins != pip_versions(cached_folder(key)) else []
    folder = cached_folder(key)

    def install(scratch: Path) -> None:
        earlier = None if pins else earlier_installs.largest_part(folder.parent, wanted, key[1:])
        if earlier and not _install(harness, local, pins, target, scratch, earlier):
            earlier_installs.link_into(earlier, scratch / "site")
        elif said := _install(harness, local, pins, target, scratch):  # also when the new one needs other versions
            raise BenchsealError(
                f"Cannot install the requirements. pip said:\n{said}\n{PINNED if pins else ''}"
                "Check the names, the network and pip's index. Only wheels are installed: for a package that has none, "
                "build one with `pip wheel` and give its path."
            )
        if not pins:
            earlier_installs.note_install(folder, wanted, key[1:])

    return install_once(harness.requirements, key, install)


def pip_versions(folder: Path) -> dict[str, str]:
    found = distributions(path=[str(folder)])
    return dict(sorted((canonicalize_name(package.name), package.version) for package in found))


def cached_folder(key: object) -> Path:
    return locations.cache() / "packages" / storage.sha256(json.dumps(key))[:16]


def install_once(names: Sequence[str], key: object, install: Callable[[Path], None]) -> Path:
    """`install` fills `site` in a scratch folder. That appears whole or not at all, so two runs may install at once."""
    folder = cached_folder(key)
    if folder.is_dir():
        return folder
    console.say(f"Installing {', '.join(names)} (once, into {folder})")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder.parent) as name:
            site = Path(name, "site")
            site.mkdir()
            install(site.parent)
            site.chmod(0o755)
            site.rename(folder)
    except OSError as error:
        if not folder.is_dir():  # else another run was first
            raise storage.cannot_write(folder, error) from error
    return folder


def _local_wheel(harness: Harness, line: str) -> bytes:
    file = harness.files.get(line.removeprefix("./"))
    if file is None or not line.endswith(".whl"):
        raise UsageError(f"The requirement '{line}' is not a wheel among the harness's files. Put the wheel there.")
    wheels.read_metadata(file.content, line)
    return file.content


def _install(
    harness: Harness,
    local: dict[str, bytes],
    pins: Mapping[str, str],
    target: Interpreter | Platform,
    scratch: Path,
    earlier: Path | None = None,
) -> str | None:
    """Fills `site` with all that the earlier install lacks. Returns pip's last words if it fails."""
    shutil.rmtree(scratch / "site")
    (scratch / "site").mkdir()
    named = [wheels.parse_requirement(line) for line in harness.requirements if line not in local]
    for line, content in local.items():
        storage.write(scratch / "wheels" / Path(line).name, content)
    whole = [f"./wheels/{Path(line).name}" for line in local] + [str(r) for r in named if NO_DEPS not in r.extras]
    alone = [str(requirement) for requirement in named if NO_DEPS in requirement.extras]
    if earlier:
        own = [Path(line).name.partition("-")[0] for line in local] + [r.name for r in named if NO_DEPS in r.extras]
        whole[:0] = map(str, earlier_installs.write_stubs(earlier, scratch / "stubs", {*map(canonicalize_name, own)}))
    # A constraint chooses among the versions that the requirements allow, and can add no package.
    storage.write(scratch / "pins.txt", "".join(f"{name}=={version}\n" for name, version in pins.items()))
    for options, lines in (([], whole), (["--no-deps"], alone)):
        command = [*_pip(target), "--target=site", "--constraint=pins.txt", *options, "--", *lines]
        if lines and (said := run_installer(command, scratch, **_PIP_SETTINGS, TMPDIR=str(scratch))):
            return said
    return None


def _pip(target: Interpreter | Platform) -> list[str]:
    if isinstance(target, Interpreter):
        return [sys.executable, "-P", "-m", "pip", f"--python={target.path}", *_PIP_INSTALL, "--compile"]
    pip = [sys.executable, "-P", "-c", _PIP_WITH_MARKERS.format(target.markers())]
    return [*pip, *_PIP_INSTALL, *target.pip_options(), "--compile" if target.is_our_python() else "--no-compile"]


def run_installer(command: Sequence[str], folder: Path, **variables: str) -> str | None:
    """Its last words if it fails. It has the user's own configuration, where a private index and its login belong."""
    last: deque[str] = deque(maxlen=_LINES_OF_ERROR)
    with (
        console.progress("Installing", 2) as advance,
        subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            umask=0o022,  # the sandbox is another user
        ) as installer,
    ):
        for line in installer.stdout or ():
            if line.startswith("ERROR") and not any(seen.startswith("ERROR") for seen in last):
                last.clear()
            if line.strip():
                last.append(re.sub(r"://[^/\s]*@", "://", line.rstrip())[:300])
            if line.startswith(("Collecting", "Installing")):
                advance(line.startswith("Installing"), line.partition(" (")[0].strip()[:60])
    return "\n".join(f"  {line}" for line in last or ["nothing"]) if installer.returncode else None
