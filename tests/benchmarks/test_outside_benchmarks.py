"""The manual's example of a benchmark in another package, installed and run."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from benchseal.base.storage import sha256_of_file
from benchseal.benchmarks.registry import find_benchmark
from benchseal.errors import UsageError

MANUAL = (Path(__file__).parents[2] / "docs/benchmarks.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r'^```(?:python|toml|json) title="(\S+)"\n(.*?)^```$', MANUAL, re.MULTILINE | re.DOTALL))
RUN = ("run", "--dataset", "mine", "--harness", "fullcontext", "--model", "m", "--run-id", "r")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("quiz")
    for name in ("quiz.py", "pyproject.toml"):
        (source / name).write_text(FILES[name], encoding="utf-8")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=source, check=True, capture_output=True
    )
    return next(source.glob("dist/*.whl"))


@pytest.fixture
def site(wheel, tmp_path, monkeypatch):
    """The folder in which the wheel is installed."""
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site := tmp_path / "site")
    monkeypatch.syspath_prepend(site)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield site
    sys.modules.pop("quiz", None)
    find_benchmark.cache_clear()


def test_it_runs_between_its_own_controls_and_a_bundle_brings_no_code(cli, provider, site, own_cache):
    (data := Path("mine/quiz.json")).parent.mkdir()
    data.write_text(FILES["quiz.json"], encoding="utf-8")
    manifest = f'name = "mine"\nbenchmark = "quiz"\nfile = "quiz.json"\nsha256 = "{sha256_of_file(data)}"\n'
    Path("mine/dataset.toml").write_text(manifest)
    provider.respond = lambda seen: "(a)"
    printed = cli(*RUN).stdout
    assert ("accuracy" in printed, "gave a letter" in printed, "F1" in printed) == (True, True, False)
    cli("pack", "r")
    report = cli("verify", "r.zip", "--strict", "--json").json
    assert (report["headline"]["value"], report["figures"]) == (0.5, {"gave_a_letter": 1})
    assert {name: group["mean"] for name, group in report["categories"].items()} == {"people": 1, "places": 0}
    assert list(report["controls"]) == ["noop", "refuse", "chance", "longest", "oracle"]
    assert [report["controls"][name]["question_micro_mean"] for name in ("longest", "oracle")] == [0.5, 1]
    assert cli("compare", "r", "r.zip", "--on", "people", "--json").json["questions"] == 1
    with zipfile.ZipFile("r.zip") as bundle:
        assert not any(b"class Quiz" in bundle.read(name) for name in bundle.namelist())
    sys.path.remove(str(site))
    find_benchmark.cache_clear()
    for result in ("r", "r.zip"):
        assert "'quiz' is not installed" in cli("verify", result, exit_code=2).stderr


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("import random", "import missing_package", "cannot be loaded.*missing_package"),
        ("Quiz(Benchmark)", "Quiz", "no subclass"),
        ('("people", "places")', '"people"', "needs `categories`"),
        ('"places")', '"recall")', "cannot call a category or its score 'recall'"),
    ],
)
def test_a_faulty_one_is_named_with_its_fault(site, old, new, said):
    (site / "quiz.py").write_text(FILES["quiz.py"].replace(old, new), encoding="utf-8")
    with pytest.raises(UsageError, match=f"quiz:Quiz.*{said}"):
        find_benchmark("quiz")


def test_one_that_does_not_name_its_score_is_not_called_f1(site):
    (site / "quiz.py").write_text(re.sub(r"    marking = .*\n", "", FILES["quiz.py"]), encoding="utf-8")
    assert (find_benchmark("quiz").marking.name, find_benchmark("quiz").is_judged) == ("score", False)
