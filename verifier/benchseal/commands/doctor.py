"""What this machine can do."""

import platform
from collections.abc import Callable
from dataclasses import dataclass

from benchseal.datasets.dataset import open_dataset
from benchseal.datasets.manifest import find_manifest
from benchseal.datasets.pins import PinnedFiles
from benchseal.errors import BenchsealError
from benchseal.execution.choice import has_dask
from benchseal.execution.sandboxes.local import obstacle
from benchseal.gateway.providers.provider import find_provider
from benchseal.spec import RunSpec
from benchseal.version import __version__


@dataclass(frozen=True)
class Check:
    ok: bool
    detail: str


def examine() -> dict[str, Check]:
    bwrap, docker = obstacle("bwrap"), obstacle("docker")
    best = "bwrap" if not bwrap else "docker" if not docker else None
    dask = has_dask()
    return {
        "benchseal": Check(
            True, f"{__version__} on Python {platform.python_version()}, {platform.system()} {platform.machine()}"
        ),
        "sandbox": Check(
            bool(best), f"--sandbox auto takes {best}." if best else "Only bundled harnesses run, as plain processes."
        ),
        "bwrap": Check(not bwrap, bwrap or "bubblewrap starts."),
        "docker": Check(not docker, docker or "The Docker engine answers."),
        "cluster": Check(dask, "Dask is installed." if dask else "For --cluster, install benchseal's extra `cluster`."),
        "data": _checked(_data),
        "model": _checked(_model),
    }


def _checked(check: Callable[[], Check]) -> Check:
    try:
        return check()
    except BenchsealError as error:
        return Check(False, str(error))


def _data() -> Check:
    manifest, folder = find_manifest(RunSpec().dataset)
    path = PinnedFiles(manifest, folder).path
    if not path.exists():
        return Check(False, f"{manifest.title} will be downloaded to {path} on first use.")
    return Check(True, f"{open_dataset(manifest.name).path} matches its pin.")


def _model() -> Check:
    provider = find_provider(None)
    if provider is None:
        return Check(False, "None is named, so nothing is spent. Give --model or set HG_AGENT_MODEL.")
    provider.require_key()
    return Check(True, f"{provider.model} through {provider.host or 'the mock backend'} (not tried).")
