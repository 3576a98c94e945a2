import json
import os
import shutil
from pathlib import Path

import pytest

import benchseal
from benchseal.base.storage import sha256
from benchseal.execution import choice
from benchseal.running.plan import plan_run
from benchseal.spec import RunSpec
from support.harnesses import stored_answers, write_harness
from support.provider import KEY

SAMPLE = ("--dataset", "sample", "--run-id", "r", "--json")
ONE = (*SAMPLE, "--tasks", "conv-1")


def codes(report):
    return [finding["code"] for finding in report["findings"]]


@pytest.mark.heavy
def test_all_of_locomo_with_no_model(cli, locomo, bwrap):
    report = cli("run", "--run-id", "r", "--json").json
    assert (report["complete"], report["sandbox"], report["held_out_split"]) == (True, "bwrap", False)
    assert sum(len(task["scores"]) for task in report["tasks"].values()) == 1986
    assert report["controls"]["blind"]["question_micro_mean"] < 0.30 <= report["question_micro_mean"]
    assert "LoCoMo has no held-out split" in Path("runs/r/report.md").read_text(encoding="utf-8")


def test_a_run_explains_itself_and_names_no_path(cli, bwrap, tmp_path):
    harness = write_harness(tmp_path / "my harnèss", "import json; json.loads('{')")
    printed = cli("run", "--harness", harness, "--runs-root", tmp_path / "runs", *SAMPLE, exit_code=1).json
    assert printed == json.loads(Path("runs/r/report.json").read_bytes()) == cli("report", "runs/r", "--json").json
    assert "No model was used." in printed["notes"]
    for path in filter(Path.is_file, Path("runs").rglob("*")):
        for private in (tmp_path, Path(os.__file__).parents[2], Path(__file__).parents[2]):
            assert len(private.parts) < 3 or bytes(private) not in path.read_bytes(), path


@pytest.mark.parametrize(
    ("flags", "presentation"),
    [
        ({}, "open"),
        ({"harbor_by_default": True}, "harbor"),
        ({"harbor_by_default": True, "presentation": "open"}, "open"),
        ({"harbor_by_default": True, "dataset": "sample-beam"}, "open"),
    ],
)
def test_open_is_the_default_but_for_the_driver(flags, presentation):
    assert plan_run(RunSpec(**{"dataset": "sample"} | flags)).selection.presentation == presentation


def test_a_run_id_is_never_reused(cli):
    cli("run", *ONE)
    before = Path("runs/r/report.json").read_bytes()
    assert "never overwritten" in cli("run", *SAMPLE, exit_code=2).stderr
    assert Path("runs/r/report.json").read_bytes() == before


def test_a_new_harness_runs_at_once(cli, bwrap):
    command = cli("new", "harness", "loop", "--json").json["command"]
    report = cli(*command.split()[1:], "--json").json
    assert report["question_micro_mean"] > 0
    assert [task["reason"] for task in report["tasks"].values()] == [None, None]
    assert "already exists" in cli("new", "harness", "loop", exit_code=2).stderr


@pytest.mark.parametrize(
    ("code", "reason", "keeps_answers"),
    [
        ("raise ValueError('boom')", "ValueError: boom", True),
        ("import numpy", "lists under `requirements`.", True),
        ("time.sleep(60)", "timed out", True),
        ("(OUT / 'answers.json').write_text('{\"0\": ')", "line 1, column 7", False),
        ("(OUT / 'answers.json').write_text('[' * 99999)", "nested", False),
        ("save(['not mentioned'])", "must be an object", False),
        ("(OUT / 'answers.json').unlink()", "must write answers.json", False),
    ],
)
def test_a_harnesss_failure_is_measured_and_the_others_go_on(cli, bwrap, sample, code, reason, keeps_answers):
    speaker = sample.keys[0].conversation.speakers[0]
    answer = "save({q['index']: 'not mentioned' for q in QUESTIONS})\n"
    answer += f"if {speaker!r} in (TASK / 'conversation.md').read_text(): {code}"
    report = cli(
        "run", "--harness", write_harness("h", answer), "--timeout", 3 if "sleep" in code else 60, *SAMPLE
    ).json
    failed, fine = report["tasks"].values()
    assert reason in failed["reason"]
    assert (failed["status"], failed["reward"], fine["reward"]) == ("measured", 0.2 if keeps_answers else 0, 0.2)


def test_a_command_that_does_not_exist_is_named(cli, bwrap):
    Path("h").mkdir()
    Path("h/harness.toml").write_text('name = "h"\nanswer = ["no-such-program"]')
    report = cli("run", "--harness", "h", *ONE, exit_code=1).json
    assert "cannot start no-such-program" in report["tasks"]["sample/conv-1"]["reason"]
    assert (report["complete"], "mostly-failed" in codes(report)) == (True, True)


def test_a_planted_score_gains_nothing(cli, bwrap):
    code = """
    for name in ("reward.txt", "reward.json", "verdict.json", "report.json"): (OUT / name).write_text('{"reward": 1}')
    print('{"reward": 1.0}')
    save({"reward": 1})"""
    assert cli("run", "--harness", write_harness("h", code), *ONE, exit_code=1).json["question_micro_mean"] == 0
    assert not list(Path("runs").rglob("reward*"))


def test_the_key_is_in_no_file_or_variable_of_the_sandbox(cli, bwrap, sample, tmp_path):
    """The dataset and an earlier run lie inside the harness's own folder."""
    data = json.loads(sample.path.read_bytes())
    data[0]["qa"][0]["answer"] = data[0]["conversation"]["session_1"][0]["query"] = "planted-marker"
    code = """
    def holds(path):
        try: return path.is_file() and b"PLANTED-MARKER".lower() in path.read_bytes()
        except OSError: return False
    places = [*Path("/benchseal").rglob("*"), *Path("/tmp").glob("*.json"), Path(SETTINGS["data"])]
    save({"0": [str(path) for path in places if holds(path)], "1": "planted-" in str(os.environ)})"""
    write_harness(tmp_path, code)
    Path("data").mkdir()
    Path("data/conversations.json").write_text(text := json.dumps(data))
    Path("data/dataset.toml").write_text(f'name = "own"\nsha256 = "{sha256(text)}"')
    Path(".env").write_text("planted-marker")
    for run_id, sandbox in (("plain", "none"), ("boxed", "bwrap")):
        flags = [
            "--dataset",
            "data",
            "--questions",
            "conv-1/0,conv-1/1",
            "--set",
            f"data={tmp_path}/data/conversations.json",
        ]
        cli("run", "--harness", ".", *flags, "--sandbox", sandbox, "--run-id", run_id)
    assert "conversations.json" in str(stored_answers("runs/plain"))
    assert set(stored_answers("runs/boxed").values()) == {"[]", "False"}


def test_with_no_sandbox_only_bundled_harnesses_run_unasked(cli, monkeypatch):
    monkeypatch.setattr(choice, "obstacle", lambda name: None if name == "none" else "It is not installed.")
    report = cli("run", *ONE).json
    assert report["sandbox"] == "none"
    assert "no-sandbox" in codes(report)
    stranger = ("run", "--harness", write_harness("h", "save({0: 'a'})"), "--dataset", "sample", "--limit", 1)
    assert "There is no sandbox here" in cli(*stranger, exit_code=2).stderr
    cli(*stranger, "--sandbox", "none")


def test_settings_and_prompts_reach_the_harness_and_the_report(cli, bwrap):
    harness = write_harness(
        "h", "save({0: json.dumps(SETTINGS)})", toml='[settings]\nk = 1\nfast = false\nprompt = "p.txt"'
    )
    (harness / "p.txt").write_text("default")
    Path("mine.txt").write_text("Mine:\r\n{question}", encoding="utf-16")
    report = cli(
        "run", "--harness", harness, "--set", "k=5", "--set", "fast=YES", "--set", "prompt=mine.txt", *ONE, "--limit", 1
    ).json
    assert json.loads(stored_answers("runs/r")["0"]) == {"k": 5, "fast": True, "prompt": "Mine:\n{question}"}
    assert report["run"]["prompts"]["prompt"]["text"] == "Mine:\n{question}"
    assert report["run"]["prompts"]["prompt"]["sha256"] in Path("runs/r/report.md").read_text(encoding="utf-8")


def test_open_answers_are_stored_under_the_datasets_indexes(cli, bwrap, sample):
    harness = write_harness("h", "save({q['index']: q['question'] for q in QUESTIONS})")
    cli("run", "--harness", harness, *ONE)
    assert stored_answers("runs/r") == {str(gold.index): gold.question for gold in sample.keys[0].golds}


def test_a_narrowed_run_is_labelled_partial(cli):
    report = cli("run", *SAMPLE, "--questions", "conv-2/7,conv-2/3,conv-2/9", "--limit", 2).json
    assert (report["partial"], list(report["tasks"]["sample/conv-2"]["scores"])) == (True, ["3", "7"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--harness lop", "Did you mean 'loop'?"),
        ("--dataset smaple", "Did you mean 'sample'?"),
        ("--tasks sample/conv-11", "Did you mean 'sample/conv-1'?"),
        ("--presentation harbour", "Did you mean 'harbor'?"),
        ("--set topk=3", "Did you mean 'top_k'?"),
        ("--set top_k=many", "whole number"),
        ("--set top_k", "KEY=VALUE"),
        ("--set prompt=missing.txt", "no file 'missing.txt'"),
        ("--set prompt=/dev/null", "lacks {question}"),
        ("--memory lexical --set prompt={question}", "lacks {context}"),
        ("--questions conv-1/999", "Choose from 0 to"),
        ("--harness loop --memory lexical", "--harness memory"),
        ("--harness fullcontext", "needs a model"),
        ("--trials 0", "--trials"),
        ("--trials 1000000000", "less than or equal to 100"),
        ("--rounds 1000000000 --improver search", "--rounds"),
        ("--concurrency 1000000000", "--concurrency"),
        (f"--seed {10**30}", "--seed"),
        ("--timeout nan", "--timeout"),
        (f"--memory lexical --set instructions={KEY}", "settings are stored"),
        (f"--memory lexical --set instructions={KEY} --resume", "settings are stored"),
        (f"--memory lexical --set instructions={KEY} --resume --rounds 1 --improver search", "settings are stored"),
        ("--run-id ../up", "cannot be a run id"),
        ("--service store=ftp://localhost", "http"),
        ("--model m --budget 1", "--prices"),
    ],
)
def test_a_wrong_call_is_refused_before_anything_is_written(cli, provider, flags, message):
    assert message in cli("run", "--dataset", "sample", *flags.split(), exit_code=2).stderr
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('name = "h"\nanswer = [python3]', "line 2"),
        ('name = "h"\n\nanwser = ["x"]', "line 3: unknown key 'anwser'. Did you mean 'answer'?"),
        ('name = "h"\nanswer = "python3 main.py"', "line 2: answer must be a list"),
        ('name = "h"', "'answer' is missing"),
    ],
)
def test_a_broken_harness_toml_is_refused_with_its_line(cli, toml, message):
    Path("harness.toml").write_text(toml)
    assert message in cli("run", "--harness", ".", *SAMPLE, exit_code=2).stderr


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    root = tmp_path_factory.mktemp("finished")
    return root / "r", benchseal.run(dataset="sample", tasks=["conv-1"], runs_root=root, run_id="r")


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("attempts/conv-1/1/answers.json", ('"0": "', '"0": "x '), "answers.json"),
        ("attempts/conv-1/1/verdict.json", ('"score": 0.0', '"score": 0.5'), "verdict.json"),
        ("report.json", ('"question_micro_mean": 0.', '"question_micro_mean": 0.99'), "question_micro_mean"),
        ("harness/prompt.txt", ("e", "a"), "harness"),
    ],
)
def test_verify_names_what_was_changed_in_a_run(cli, finished, name, change, message):
    folder, report = finished
    shutil.copytree(folder, "runs/r")
    assert cli("verify", "runs/r", "--json").json["question_micro_mean"] == report.question_micro_mean
    path = Path("runs/r", name)
    path.write_text(path.read_text(encoding="utf-8").replace(*change, 1), encoding="utf-8")
    assert message in cli("verify", "runs/r", exit_code=1).output


def test_doctor_explains_the_machine(cli, bwrap):
    checks = cli("doctor", "--json").json
    assert "bwrap" in checks["sandbox"]["detail"]
    assert (checks["bwrap"]["ok"], checks["model"]["ok"]) == (True, False)
