import shutil
from pathlib import Path

import pytest

from benchseal.datasets.dataset import open_dataset
from benchseal.datasets.selection import Selection
from support.datasets import conversations, write_dataset


def test_it_is_scored_under_its_own_metric_and_found_again(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("BENCHSEAL_CACHE", str(tmp_path / "cache"))
    write_dataset("my data", conversations(1))
    report = cli("run", "--dataset", "my data", "--run-id", "r", "--json").json
    assert (report["metric"], list(report["tasks"])) == ("ours.open.question_micro_mean.v1", ["ours/c0"])
    assert str(tmp_path) not in Path("runs/r/run.json").read_text()
    assert cli("verify", "runs/r", "--json").json["question_micro_mean"] == report["question_micro_mean"]
    shutil.move("my data", "moved")
    assert "--dataset" in cli("report", "runs/r", exit_code=2).stderr
    cli("report", "runs/r", "--dataset", "moved")


def test_lint_names_the_place_of_every_fault(cli):
    samples = conversations(2)
    del samples[0]["conversation"]["session_2"][4]["speaker"]
    samples[1]["qa"][3]["category"] = 9
    samples[1]["qa"][5]["evidence"] = ["D99:1"]
    write_dataset("ours", [*samples, samples[0]], '[split]\neval = ["c7"]')
    remarks = cli("data", "lint", "--dataset", "ours", "--json", exit_code=1).json["remarks"]
    places = {remark["place"] for remark in remarks if remark["severity"] != "note"}
    assert places == {"c0, session_2, turn 5", "c1/3", "c1/5", "conversation 2", "dataset.toml, split.eval"}
    assert "c0, session_2, turn 5" in cli("run", "--dataset", "ours", exit_code=2).stderr


def test_lint_warns_of_what_would_be_misread_in_silence(cli):
    (sample,) = conversations(1)
    conversation = sample["conversation"]
    conversation["speaker_a"], conversation["speaker_b"] = (
        conversation["speaker_a"].upper(),
        f" {conversation['speaker_b']} ",
    )
    conversation["Session 9"] = conversation["session_1"]
    remarks = cli("data", "lint", "--dataset", write_dataset("ours", [sample]), "--json", exit_code=1).json["remarks"]
    assert [r["code"] for r in remarks if r["severity"] == "warning"] == ["unread-session", "respelt-speaker"]


@pytest.mark.parametrize(
    ("toml", "message", "exit_code"),
    [
        ('name = "ours"', 'Add this line to dataset.toml: sha256 = "', 1),
        ('name = "LoCoMo"', "belongs to a bundled dataset", 2),
        ('name = "our set"', "line 1: name: use 1 to 64 of", 2),
        ('name = "ours"\nsha = "0"', "line 2: unknown key 'sha'. Did you mean 'sha256'?", 2),
        ('name = "ours"\n[split]\ndev = ["c0"]\neval = ["c0"]', "line 2: split: the pools overlap in c0", 2),
        ('name =\u00a0"ours"', r"column 7). Mend that line: 'name =\xa0", 2),
    ],
)
def test_a_bad_manifest_is_refused_with_its_cause(cli, toml, message, exit_code):
    (write_dataset("ours", conversations(1)) / "dataset.toml").write_text(toml, encoding="utf-8")
    assert message in cli("data", "verify", "--dataset", "ours", exit_code=exit_code).stderr


def test_its_traps_are_not_in_the_questions_that_a_harness_gets(tmp_path):
    (sample,) = conversations(1)
    for row in sample["qa"]:
        row["adversarial_answer"] = "a-private-trap"
    dataset = open_dataset(str(write_dataset(tmp_path / "ours", [sample])))

    def handed_out(presentation):
        selection = Selection(dataset, dataset.keys, dataset.benchmark.presentation(presentation))
        return repr(selection.hand_out(dataset.keys[0], seed=0))

    assert "a-private-trap" not in handed_out(None)
    assert "a-private-trap" in handed_out("harbor")
