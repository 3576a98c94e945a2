"""What this machine can do, and the commands that give it what it lacks."""

import asyncio
import platform
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from benchseal.datasets.dataset import open_dataset
from benchseal.datasets.manifest import find_manifest
from benchseal.datasets.pins import PinnedFiles
from benchseal.errors import BenchsealError
from benchseal.execution.choice import has_dask, open_sandbox
from benchseal.execution.sandboxes.local import obstacle
from benchseal.execution.sandboxes.protocol import Launch, Limits, Outcome
from benchseal.gateway.providers.provider import find_provider
from benchseal.model import DEFAULT_DATASET, Harness, SandboxName, SourceFile
from benchseal.version import __version__

_MOUNTED = b"This file came from the host."
_TRIAL = Harness("doctor", {"file": SourceFile(_MOUNTED)}, {}, ("sh", "-c", 'read -r line < file; echo "$line"'))
_SECONDS_FOR_THE_TRIAL = 60
_SELINUX = Path("/sys/fs/selinux/enforce")

_APT = ("sudo apt-get install bubblewrap",)
_DNF = ("sudo dnf install bubblewrap",)
# By a release, or else by a distribution or the one that it is like.
_TO_GET_BWRAP = {
    "ubuntu 22.04": (  # its own package is 0.6.1, which cannot limit the size of a folder
        "sudo apt-get install gcc git libcap-dev meson pkg-config",
        "git clone --depth 1 --branch v0.11.0 https://github.com/containers/bubblewrap",
        "meson setup bubblewrap/build bubblewrap",
        "sudo meson install -C bubblewrap/build",
    ),
    "ubuntu 24.04": (  # AppArmor blocks it. Later releases load this profile themselves, and a second one breaks both
        "sudo apt-get install bubblewrap apparmor-profiles",
        "sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/",
        "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict",
    ),
    "debian": _APT,
    "ubuntu": _APT,
    "fedora": _DNF,
    "arch": ("sudo pacman -S bubblewrap",),
}
_TO_GET_COLIMA = ("brew install colima docker", "colima start")
_TMPDIR_AT_HOME = ('mkdir -p "$HOME/.cache/benchseal/tmp"', 'export TMPDIR="$HOME/.cache/benchseal/tmp"')
_TO_RELABEL = ('chcon -R -t container_file_t "$HOME/.cache/benchseal"',)


@dataclass(frozen=True)
class Check:
    ok: bool
    detail: str
    commands: tuple[str, ...] = ()  # that mend it


def examine() -> dict[str, Check]:
    bwrap = _bwrap()
    docker = _docker(may_pull=not bwrap.ok)
    best = "bwrap" if bwrap.ok else "docker" if docker.ok else None
    dask = has_dask()
    return {
        "benchseal": Check(
            True, f"{__version__} on Python {platform.python_version()}, {platform.system()} {platform.machine()}"
        ),
        "sandbox": Check(
            bool(best), f"--sandbox auto takes {best}." if best else "Only bundled harnesses run, as plain processes."
        ),
        "bwrap": bwrap,
        "docker": docker,
        "cluster": Check(dask, "Dask is installed." if dask else "For --cluster, install benchseal's extra `cluster`."),
        "data": _checked(_data),
        "model": _checked(_model),
    }


def _bwrap() -> Check:
    if platform.system() != "Linux":
        return Check(False, "bubblewrap is for Linux. On this system the sandbox is Docker.")
    if (check := _checked(lambda: _tried("bwrap"))).ok:
        return check
    with suppress(OSError):
        system = platform.freedesktop_os_release()
        for name in (f"{system['ID']} {system.get('VERSION_ID')}", system["ID"], *system.get("ID_LIKE", "").split()):
            if name in _TO_GET_BWRAP:
                return replace(check, commands=_TO_GET_BWRAP[name])
    return check


def _docker(*, may_pull: bool) -> Check:
    from benchseal.execution.sandboxes.docker.engine import connect
    from benchseal.execution.sandboxes.docker.image import default_image

    if problem := obstacle("docker"):
        return Check(False, problem, _TO_GET_COLIMA if platform.system() == "Darwin" else ())
    with closing(connect()) as api:
        has_image = False
        with suppress(OSError):  # as the SDK's errors are
            has_image = bool(api.inspect_image(default_image()))
    if not (has_image or may_pull):
        return Check(True, f"The engine answers. To try a container too, first run: docker pull {default_image()}")
    if (check := _checked(lambda: _tried("docker"))).ok:
        return check
    if _SELINUX.is_file() and _SELINUX.read_text() == "1":
        advice = "Under SELinux, a container reads only files with its own label."
        return Check(False, f"{check.detail} {advice}", _TMPDIR_AT_HOME + _TO_RELABEL)
    if platform.system() == "Darwin":
        advice = "Colima shares only your home folder with its containers."
        return Check(False, f"{check.detail} {advice}", _TMPDIR_AT_HOME)
    return check


def _tried(name: SandboxName) -> Check:
    """Starts a real sandbox, and has it read a file that is mounted as a harness's files are."""

    async def run() -> Outcome:
        async with open_sandbox(name, _TRIAL, Limits()) as sandbox:
            return await sandbox.run(Launch(_TRIAL.answer, {}, "doctor", lambda: asyncio.sleep(_SECONDS_FOR_THE_TRIAL)))

    outcome = asyncio.run(run())
    if _MOUNTED in outcome.log:
        return Check(True, "A sandbox starts, and reads a mounted file.")
    said = outcome.log.decode(errors="replace").strip() or outcome.failure
    return Check(False, f"A sandbox starts, but cannot read a mounted file ({said}).")


def _checked(check: Callable[[], Check]) -> Check:
    try:
        return check()
    except BenchsealError as error:
        return Check(False, str(error))


def _data() -> Check:
    files = PinnedFiles(*find_manifest(DEFAULT_DATASET))
    if not files.path.exists():
        return Check(False, f"{files.manifest.title} will be downloaded to {files.path} on first use.")
    return Check(True, f"{open_dataset(DEFAULT_DATASET).path} matches its pin.")


def _model() -> Check:
    provider = find_provider(None)
    if provider is None:
        return Check(False, "None is named, so nothing is spent. Give --model or set HG_AGENT_MODEL.")
    provider.require_key()
    return Check(True, f"{provider.model} through {provider.host or 'the mock backend'} (not tried).")
