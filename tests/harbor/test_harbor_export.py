import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchseal.benchmarks.locomo import rules


def reward(task, answers):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [task / "tests" / "test.sh", answers, "reward.txt"]
    subprocess.run(command, check=True, capture_output=True, env={**os.environ, "PATH": path})
    return float(Path("reward.txt").read_text())


def solve(task):
    subprocess.run([task / "solution" / "solve.sh"], check=True, env={**os.environ, "BENCHSEAL_OUT": "."})
    return "answers.json"


@pytest.fixture
def task(cli):
    assert cli("export", "harbor", "--dataset", "sample", "--json").json["tasks"] == ["conv-1", "conv-2"]
    return Path("harbor-tasks/conv-1")


@pytest.mark.parametrize("dataset", ["sample", "sample-planted"])
def test_the_test_script_gives_0_for_noop_and_1_for_the_oracle(cli, dataset):
    task = Path("harbor-tasks", cli("export", "harbor", "--dataset", dataset, "--json").json["tasks"][0])
    assert reward(task, "answers.json") == 0
    assert reward(task, solve(task)) == 1


def test_its_image_installs_all_that_the_scorer_imports(task):
    source = "".join(path.read_text("utf-8") for path in (task / "tests").rglob("*.py"))
    imported = set(re.findall(r"^(?:from|import) (\w+)", source, re.MULTILINE)) - sys.stdlib_module_names
    installed = set(re.findall(r"(\w+)==\d", (task / "tests/Dockerfile").read_text()))
    assert imported - installed == {"benchseal"}


def test_it_holds_our_scorers_own_source(task):
    assert (task / "tests/benchseal/benchmarks/locomo/rules.py").read_bytes() == Path(rules.__file__).read_bytes()


@pytest.mark.heavy
def test_it_gives_partial_answers_the_score_that_verify_does(cli, task, sample):
    answers = {gold.index: gold.answer.split(" ")[0] or "(a)" for gold in sample.keys[0].golds}
    Path("answers.json").write_text(json.dumps(answers))
    verified = cli("verify", "answers.json", "--task-id", "conv-1", "--dataset", "sample", "--json").json
    assert 0 < reward(task, "answers.json") == verified["conversation_mean"] < 1


def test_the_agent_gets_no_key_and_nothing_is_overwritten(cli, task):
    given = {"Dockerfile", "conversation.md", "conversation.json", "questions.json"}
    assert {path.name for path in (task / "environment").iterdir()} == given
    assert json.loads((task / "environment/questions.json").read_bytes())[0].keys() == {"index", "question"}
    assert "already exists" in cli("export", "harbor", "--dataset", "sample", exit_code=2).stderr


@pytest.mark.heavy
def test_harbor_itself_loads_and_lints_the_ten_tasks(cli, locomo, monkeypatch):
    if not (harbor := shutil.which("harbor")):
        pytest.skip("needs `harbor` on PATH: install it with pip in a Python 3.12 environment of its own")
    monkeypatch.setenv("HARBOR_TELEMETRY", "off")
    cli("export", "harbor")
    tasks = sorted(Path("harbor-tasks").iterdir())
    load = "import sys; from harbor.models.task.task import Task; print(*(Task(path).name for path in sys.argv[1:]))"
    names = subprocess.check_output([Path(harbor).resolve().with_name("python"), "-c", load, *tasks], text=True)
    assert names.split() == [key.task_id for key in locomo.keys]
    assert json.loads(subprocess.check_output([harbor, "lint", "--json", *tasks])) == []
    assert [(reward(task, "none.json"), reward(task, solve(task))) for task in tasks] == [(0, 1)] * 10
