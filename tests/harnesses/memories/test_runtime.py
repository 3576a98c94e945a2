"""Interpreters, packages and model files. pip is real here, and its only index is a folder."""

import hashlib
import os
import platform
import stat
import subprocess
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from benchseal.errors import BenchsealError, UsageError
from benchseal.execution.harness import wheels
from benchseal.execution.harness.model_files import fetch_models
from benchseal.execution.harness.packages import Platform, install_packages
from benchseal.execution.harness.runtime import provide
from benchseal.model import Harness, Pin, SourceFile
from support.provider import StandIn

PLAIN = Harness("plain", {"harness.toml": SourceFile(b"")}, {}, ("true",))


@pytest.fixture(autouse=True)
def index(tmp_path, monkeypatch):
    """A private index, as the user's own pip configuration would name it."""
    (tmp_path / "index").mkdir()
    (tmp_path / "pip.conf").write_text(f"[global]\nno-index = true\nfind-links = {tmp_path / 'index'}\n")
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("BENCHSEAL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "index"


def project(folder, name, code="", dependencies=(), version=0):
    (folder / name).mkdir(exist_ok=True)
    table = f"[project]\nname = '{name}'\nversion = '{version}'\ndependencies = {list(dependencies)}"
    (folder / name / "pyproject.toml").write_text(table)
    (folder / name / f"{name}.py").write_text(code)
    return folder / name


def publish(index, folder):
    name, content = wheels.as_wheel(folder)
    (index / name).write_bytes(content)
    return index / name


def needing(folder, *requirements):
    return wheels.vendor(replace(PLAIN, requirements=requirements), folder, "harness.toml")


def test_with_nothing_to_install_the_runtime_is_a_real_interpreter(tmp_path):
    runtime = provide(PLAIN)
    prefix = subprocess.check_output([runtime.python, "-Sc", "import sys; print(sys.prefix)"], env={}, text=True)
    assert (prefix.strip(), runtime.packages, runtime.models) == (str(runtime.prefix), None, None)
    assert not runtime.python.is_symlink()
    assert not (tmp_path / "cache").exists()


def test_a_python_that_is_not_there_is_named(tmp_path, monkeypatch):
    for name in ("PATH", "PYENV_ROOT", "UV_PYTHON_INSTALL_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    with pytest.raises(BenchsealError, match="needs Python >=4"):
        provide(replace(PLAIN, python=">=4"))
    with pytest.raises(UsageError, match="not a version specifier"):
        provide(replace(PLAIN, python="new"))


def test_two_runs_install_a_local_sdk_and_its_dependency_once_for_all_to_read(tmp_path, index, capsys):
    publish(index, project(tmp_path, "base"))
    project(tmp_path, "sdk", "import base", ["base"])
    harness, umask = needing(tmp_path, "./sdk"), os.umask(0o077)
    try:
        with ThreadPoolExecutor() as pool:
            (packages,) = {runtime.packages for runtime in pool.map(provide, [harness] * 2)}
    finally:
        os.umask(umask)
    assert [path for path in packages.parent.iterdir() if path.is_dir()] == [packages]
    assert {path.name.partition(".")[0] for path in packages.glob("__pycache__/*.pyc")} == {"base", "sdk"}
    assert all(path.stat().st_mode & stat.S_IROTH for path in (packages, *packages.rglob("*")))
    assert "Installing" in capsys.readouterr().err
    assert provide(needing(tmp_path, "./sdk")).packages == packages
    assert capsys.readouterr().err == ""
    project(tmp_path, "sdk", "import base  # changed", ["base"])
    assert needing(tmp_path, "./sdk").files != harness.files


def test_an_added_requirement_installs_only_what_is_new(tmp_path, index):
    old = [publish(index, project(tmp_path, "base")), publish(index, project(tmp_path, "big", dependencies=["base"]))]
    first = provide(needing(tmp_path, "big")).packages
    for wheel in old:
        wheel.unlink()
    publish(index, project(tmp_path, "small", dependencies=["base"]))
    second = provide(needing(tmp_path, "big", "small"))
    assert second.environment.pip == {"base": "0", "big": "0", "small": "0"}
    assert (second.packages / "big.py").samefile(first / "big.py")
    assert not (first / "small.py").exists()


@pytest.mark.heavy
def test_an_install_builds_on_no_other_harness_s_packages_nor_on_versions_that_do_not_fit(tmp_path, index):
    for name in ("base", "theirs"):
        publish(index, project(tmp_path, name))
    provide(needing(tmp_path, "base", "theirs"))
    assert provide(needing(tmp_path, "base")).environment.pip == {"base": "0"}
    publish(index, project(tmp_path, "base", "NEW = True", version=1))
    publish(index, project(tmp_path, "newer", dependencies=["base>=1"]))
    runtime = provide(needing(tmp_path, "base", "newer"))
    assert (runtime.environment.pip["base"], (runtime.packages / "base.py").read_text()) == ("1", "NEW = True")


@pytest.mark.heavy
def test_a_changed_sdk_is_installed_anew_and_for_another_platform(tmp_path):
    other = Platform("3.13", "aarch64" if platform.machine() != "aarch64" else "x86_64")
    for code in ("VALUE = 1", "VALUE = 2"):
        project(tmp_path, "sdk", code)
        assert (install_packages(needing(tmp_path, "./sdk"), other) / "sdk.py").read_text() == code


def test_requirements_follow_the_markers_of_the_platform_that_they_are_for(tmp_path, index):
    markers = {
        "theirs": "python_version == '3.99' and platform_machine == 's390x'",
        "ours": "python_version < '3.99'",
    }
    for name in markers:
        publish(index, project(tmp_path, name))
    lines = [f"{name}; {marker}" for name, marker in markers.items()]
    project(tmp_path, "sdk", dependencies=lines)
    folder = install_packages(needing(tmp_path, "./sdk", lines[1]), Platform("3.99.1", "s390x"))
    assert {path.stem for path in folder.glob("*.py")} == {"sdk", "theirs"}


@pytest.mark.heavy
def test_no_deps_leaves_out_a_pin_that_cannot_be_met(tmp_path, index):
    publish(index, project(tmp_path, "pinned", dependencies=["withdrawn==1"]))
    assert (provide(needing(tmp_path, "pinned[no-deps]")).packages / "pinned.py").exists()


def test_a_package_without_a_wheel_is_not_built_and_nothing_is_kept(tmp_path, index):
    (tmp_path / "setup.py").write_text(f"open({str(tmp_path / 'built')!r}, 'w')")
    with tarfile.open(index / "source-1.0.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "setup.py", "source-1.0/setup.py")
    with pytest.raises(BenchsealError, match="No matching distribution found for source"):
        provide(needing(tmp_path, "source"))
    assert not (tmp_path / "built").exists()
    assert list((tmp_path / "cache" / "packages").iterdir()) == []


def test_a_wheel_cannot_ask_for_a_build_through_its_dependencies(tmp_path, index):
    wheel = publish(index, project(tmp_path, "sdk", dependencies=["base"]))
    with zipfile.ZipFile(tmp_path / wheel.name, "w") as archive:
        archive.writestr("sdk-0.dist-info/METADATA", f"Name: sdk\nRequires-Dist: base @ {tmp_path.as_uri()}\n")
    with pytest.raises(UsageError, match="is a URL"):
        needing(tmp_path, wheel.name)


def test_model_files_are_fetched_once_and_a_wrong_copy_is_replaced():
    content = b"weights"
    with StandIn(lambda seen: content) as hub:
        pin = Pin(url=hub.url, size=len(content), sha256=hashlib.sha256(content).hexdigest())
        harness = replace(PLAIN, model_files={"small/model.bin": pin})
        folder = fetch_models(harness)
        assert (fetch_models(harness), len(hub.seen)) == (folder, 1)
        (folder / "small/model.bin").write_bytes(b"cut")
        assert (fetch_models(harness) / "small/model.bin").read_bytes() == content


@pytest.mark.parametrize(("name", "message"), [("../model", "plain relative path"), ("model", "starts with https")])
def test_a_model_file_stays_in_its_folder_and_comes_from_the_web(tmp_path, name, message):
    pin = Pin(url=(tmp_path / "pip.conf").as_uri(), size=1, sha256="0" * 64)
    with pytest.raises(UsageError, match=message):
        fetch_models(replace(PLAIN, model_files={name: pin}))
