"""The ways in: a checkout's scripts, the demo, and an installed package."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tomllib
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from checkout import DEPENDENCIES

ROOT = Path(__file__).parents[1]
SAMPLE_RUN = ("run", "--dataset", "sample", "--tasks", "conv-1", "--json")


def call(*command, cwd, exit_code=0, **variables):
    environment = {name: value for name, value in {**os.environ, **variables}.items() if value is not None}
    ended = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, errors="replace")
    assert ended.returncode == exit_code, ended.stdout + ended.stderr
    return ended


@pytest.fixture
def checkout(tmp_path):
    """A copy with no .venv and no data beside it. Its bytecode comes along, to save compiling it again."""
    ignored = shutil.ignore_patterns(".*", "runs", "tests", "docs")
    return shutil.copytree(ROOT, tmp_path / "my chëckout", ignore=ignored)


@pytest.fixture
def bare_python(tmp_path):
    call(sys.executable, "-m", "venv", "--without-pip", "bare", cwd=tmp_path)
    return tmp_path / "bare/bin/python"


def test_the_scripts_work_as_typed_under_a_python_with_no_packages(checkout, bare_python, locomo):
    control = (bare_python, "data/datasets/locomo/control.py", "--task-id", "locomo/conv-26")
    assert "make install" in call(*control, "--noop", cwd=checkout, exit_code=1).stderr
    if sys.prefix == sys.base_prefix:
        pytest.skip("needs the tests to run in a virtual environment")
    (checkout / ".venv").symlink_to(sys.prefix)
    for flag in ("--noop", "--oracle"):
        call(*control, flag, cwd=checkout, HG_AGENT_BACKEND="mock")
    flags = (
        "--harness loop --dataset locomo --split declared --side train --sampling all --tasks locomo/conv-26 "
        "--trials 1 --jobs 1 --rounds 0 --improver none --run-id locomo-smoke --runs-root runs"
    )
    call(bare_python, "driver.py", *flags.split(), cwd=checkout)
    printed = call(bare_python, "data/datasets/locomo/report.py", "runs/locomo-smoke", cwd=checkout).stdout
    assert "199 questions" in printed
    assert "locomo.harbor.question_micro_mean.v1" in printed


def test_the_scripts_know_every_dependency():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    names = {Requirement(line).name for line in declared}
    provider_of = {file.parts[0].removesuffix(".py"): name for name in names for file in distribution(name).files}
    assert {provider_of[module] for module in DEPENDENCIES} == names


def test_offline_the_demo_runs_the_sample_and_says_so(checkout, tmp_path):
    manifest = checkout / "data/datasets/locomo/dataset.toml"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        manifest.write_text(manifest.read_text().replace("https://", f"http://127.0.0.1:{closed.getsockname()[1]}/"))
        offline = {"HG_LOCOMO_DATA": None, "BENCHSEAL_CACHE": str(tmp_path / "cache"), "HG_AGENT_MODEL": "unwanted"}
        ended = call(sys.executable, "verifier/demo.py", cwd=checkout, **offline)
    assert "not a LoCoMo score" in ended.stderr
    assert "sample.open.question_micro_mean.v1" in ended.stdout
    assert "locomo" not in ended.stdout.lower()


def test_a_wheel_runs_outside_the_checkout_in_an_ascii_locale(checkout, tmp_path):
    target = tmp_path / "site"
    for bytecode in list(checkout.rglob("__pycache__")):
        shutil.rmtree(bytecode)
    pip = (sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation", "--no-compile")
    call(*pip, "--target", target, checkout, cwd=tmp_path)
    shutil.rmtree(checkout)
    before = sorted(target.rglob("*"))
    variables = {"PYTHONPATH": str(target), "PYTHONDONTWRITEBYTECODE": "1"}
    variables |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    where = call(
        sys.executable, "-c", "from benchseal.base.locations import ROOT; print(ROOT)", cwd=tmp_path, **variables
    )
    assert where.stdout.strip() == str(target / "benchseal/bundled")
    printed = call(target / "bin/benchseal", *SAMPLE_RUN[:-1], "--runs-root", "my rüns", cwd=tmp_path, **variables)
    assert "question-micro mean" in printed.stdout
    call(target / "bin/dataset_lint", "--dataset", "sample", cwd=tmp_path, **variables)
    assert sorted(target.rglob("*")) == before


@pytest.mark.heavy
def test_install_from_a_git_url(tmp_path):
    call(sys.executable, "-m", "venv", "fresh", cwd=tmp_path)
    call("fresh/bin/pip", "install", f"git+{ROOT.as_uri()}", cwd=tmp_path)
    assert json.loads(call("fresh/bin/benchseal", *SAMPLE_RUN, cwd=tmp_path).stdout)["complete"]


@pytest.mark.heavy
def test_make_demo_in_a_fresh_checkout(checkout, locomo):
    assert "1,986 questions" in call("make", "demo", cwd=checkout).stdout


@pytest.mark.heavy
@pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")
def test_uv_sync(checkout):
    call("uv", "sync", cwd=checkout)
    assert json.loads(call(".venv/bin/benchseal", *SAMPLE_RUN, cwd=checkout).stdout)["complete"]
