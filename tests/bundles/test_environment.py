"""pip is real here, and its index is a folder."""

import json
import os
import shutil
from pathlib import Path

import pytest

from benchseal.execution.harness import wheels
from support.bundles import entries, reseal, write_zip
from support.harnesses import write_harness

RUN = ("run", "--dataset", "sample", "--tasks", "conv-1", "--limit", 1, "--harness", "h", "--json", "--run-id")


def publish(name, version, dependencies=()):
    folder = Path(f"{name}-{version}")
    folder.mkdir()
    project = f"[project]\nname = '{name}'\nversion = '{version}'\ndependencies = {list(dependencies)}"
    (folder / "pyproject.toml").write_text(project)
    (folder / f"{name}.py").write_text(f"VERSION = '{version}'")
    file, content = wheels.as_wheel(folder)
    Path("index", file).write_bytes(content)


@pytest.fixture
def index(cli, own_cache, monkeypatch):
    Path("index").mkdir()
    Path("pip.conf").write_text(f"[global]\nno-index = true\nfind-links = {Path('index').absolute()}\n")
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(Path("pip.conf").absolute()))


@pytest.mark.heavy
def test_a_replay_installs_the_recorded_versions_and_compare_names_the_change(cli, index, own_cache, bwrap):
    publish("sdk", "1", ["under_it"])
    publish("under_it", "1.0")
    write_harness("h", "import under_it; save({0: under_it.VERSION})", toml="requirements = ['sdk']")
    assert cli(*RUN, "old").json["environment"]["pip"] == {"sdk": "1", "under-it": "1.0"}
    cli("pack", "runs/old")
    assert "Installing" not in cli("replay", "old.zip", "--install").stderr
    publish("under_it", "2.0")
    shutil.rmtree(own_cache / "packages")
    cli(*RUN, "new")
    assert cli("compare", "runs/old", "runs/new/report.json", "--json").json["versions"] == ["under-it 1.0 -> 2.0"]
    assert "under-it 1.0" in cli("replay", "old.zip", exit_code=2).stderr
    replayed = cli("replay", "old.zip", "--install", "--json").json
    assert (replayed["outcome"], replayed["notes"]) == ("replayed", [])


@pytest.mark.heavy
def test_a_replay_installs_the_versions_that_a_cluster_s_workers_had(cli, index, own_cache, bwrap):
    publish("sdk", "1")
    write_harness("h", "import sdk; save({0: sdk.VERSION})", toml="requirements = ['sdk']")
    assert cli(*RUN, "old", "--cluster", "local").json["environment"]["pip"] == {"sdk": "1"}
    cli("pack", "runs/old")
    publish("sdk", "2")
    for where in ((), ("--cluster", "local")):
        shutil.rmtree(own_cache / "packages")
        replayed = cli("replay", "old.zip", "--install", "--json", *where).json
        assert (replayed["outcome"], replayed["notes"]) == ("replayed", [])


@pytest.mark.parametrize(
    "versions",
    [
        {"pip": {"a": "1\n--index-url=http://127.0.0.1:1"}},
        {"pip": {"--pre": "1"}},
        {"npm": {"a": "git+file:///tmp/a"}},
        {"npm": {"../a": "1.0.0"}},
    ],
)
def test_a_bundle_can_name_only_packages_and_versions(cli, versions):
    files = entries(Path(__file__).parents[1] / "frozen/bundle-1.zip")
    files["environment.json"] = json.dumps(versions).encode()
    reseal(files)
    write_zip("b.zip", files)
    assert "environment.json" in cli("replay", "b.zip", "--install", exit_code=2).stderr
