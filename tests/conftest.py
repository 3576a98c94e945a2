import gc
import json
import os
import secrets
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from random import Random

import pytest
from click.testing import CliRunner

from benchseal.cli import benchseal
from benchseal.datasets.dataset import open_dataset
from benchseal.datasets.manifest import find_manifest
from benchseal.datasets.pins import PinnedFiles
from benchseal.execution.sandboxes.local import obstacle
from benchseal.guarantee import model_calls, script
from support.datasets import conversations, write_dataset
from support.provider import KEY, StandIn
from support.result_files import make_rows

PROVIDER_VARIABLES = (
    *("HG_AGENT_", "HG_JUDGE_", "HG_EMBEDDING_", "HG_MEMORY_"),
    *("OPENAI_", "ANTHROPIC_", "BENCHSEAL_SERVICE_"),
)


def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("heavy"):
            item.add_marker(pytest.mark.timeout(3600))


def pytest_collection_finish():
    """As in `main`, which tests do not pass through. What the tests have imported is never garbage."""
    gc.set_threshold(50_000)
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def compile_the_kit_once():
    """Every sandbox gets a fresh copy of the kit, and compiling it is a large part of a short run."""
    original = SourceFileLoader.source_to_code
    remembered = cache(lambda *source, **options: original(None, *source, **options))

    def source_to_code(loader, *source, **options):
        return remembered(*source, **options) if loader.name == "<py_compile>" else original(loader, *source, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SourceFileLoader, "source_to_code", source_to_code)
        yield


@pytest.fixture(scope="session", autouse=True)
def no_wait_for_the_disk():
    """Only a power cut could tell the difference. Tests that kill a run start a process, which does wait."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda descriptor: None)
        yield


@pytest.fixture(scope="session", autouse=True)
def short_waits(request):
    """Heavy tests and perf/guarantee_controls.py run the guarantees with their real waits."""
    with pytest.MonkeyPatch.context() as patch:
        if request.config.option.markexpr == "not heavy":
            patch.setattr(script, "_PAUSES", (0.15,))
            patch.setattr(model_calls, "_SECONDS_OF_A_FAULT", 0.1)
        yield


@pytest.fixture(autouse=True)
def repeatable_seeds(request, monkeypatch):
    """Each run of a test still gets a new seed, and so another shuffle, but the same ones every time."""
    monkeypatch.setattr(secrets, "randbits", Random(request.node.name).getrandbits)


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    """No test sees the developer's keys, cache or Docker engine, and none depends on the working folder."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(PROVIDER_VARIABLES)]:
            patch.delenv(name)
        for name in ("HG_LOCOMO_DATA", "BENCHSEAL_DATA", "BENCHSEAL_REFERENCE", "BENCHSEAL_CACHE"):
            if os.environ.get(name):
                patch.setenv(name, str(Path(os.environ[name]).absolute()))
        if "BENCHSEAL_CACHE" not in os.environ:
            patch.setenv("BENCHSEAL_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("DOCKER_HOST", f"unix://{tmp_path_factory.mktemp('docker')}/none")
        yield


@pytest.fixture(scope="session")
def locomo(own_environment):
    if not (Path(os.environ.get("HG_LOCOMO_DATA", "")) / "raw" / "locomo10.json").is_file():
        pytest.skip("needs LoCoMo: set HG_LOCOMO_DATA to the folder that holds raw/locomo10.json")
    return open_dataset("locomo")


@pytest.fixture(scope="session")
def real_data(own_environment):
    """`real_data("beam-100k")` opens a dataset that is already under BENCHSEAL_DATA, and skips if it is not."""

    def open_if_there(name):
        if "BENCHSEAL_DATA" not in os.environ or PinnedFiles(*find_manifest(name)).missing:
            pytest.skip(f"needs {name}: set BENCHSEAL_DATA, and run `benchseal data download --dataset {name}`")
        return open_dataset(name)

    return open_if_there


@pytest.fixture(scope="session")
def reference(own_environment):
    """Golden scores and published results, which cannot be shipped for their licences."""
    folder = Path(os.environ.get("BENCHSEAL_REFERENCE", ""))
    if not (folder / "golden").is_dir():
        pytest.skip("needs reference data: set BENCHSEAL_REFERENCE to the folder that holds golden/ and results/")
    return folder


@pytest.fixture(scope="session")
def sample():
    return open_dataset("sample")


@pytest.fixture
def rows(sample):
    return make_rows(sample)


@pytest.fixture
def ours(tmp_path):
    """A user's dataset: c0 and c1 to train on, c2 to choose on, and c3 held out."""
    return write_dataset(tmp_path / "ours", conversations(4), '[split]\ndev = ["c2"]\neval = ["c3"]')


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHSEAL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Call the command line in an empty folder: `cli("run", "--json").json`. Checks the exit code, if given."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, exit_code=0):
        result = CliRunner().invoke(benchseal, [str(argument) for argument in arguments], catch_exceptions=False)
        assert exit_code in (None, result.exit_code), result.output
        result.json = json.loads(result.stdout) if "--json" in arguments and result.stdout else None
        return result

    return call


@pytest.fixture
def provider(monkeypatch):
    """A stand-in that the run's provider settings point at. Set `.respond`; read `.seen`."""
    with StandIn() as server:
        monkeypatch.setenv("HG_AGENT_BASE_URL", server.url)
        monkeypatch.setenv("HG_AGENT_API_KEY", KEY)
        yield server


@pytest.fixture(scope="session")
def needs():
    """`needs(problem)` skips a test for what the machine lacks. In CI it fails: guards may not go untested there."""

    def check(problem):
        if problem:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(problem)

    return check


@pytest.fixture(scope="session")
def bwrap(needs):
    needs(obstacle("bwrap"))
    return "bwrap"
