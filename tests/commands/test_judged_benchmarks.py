"""The commands on a benchmark whose headline is a judge's. The stand-in judge and F1 disagree on purpose."""

import json
import re
import zipfile
from pathlib import Path

import pytest

from benchseal.datasets.dataset import open_dataset
from support.harnesses import write_harness

BEAM = ("--dataset", "sample-beam", "--sandbox", "none")
JUDGE = ("--judge-model", "j", "--judge-prompt", "strict")
SAYING = 'save({str(q["index"]): SETTINGS["word"] for q in QUESTIONS})'
WORDS = '[settings]\nword = "Not mentioned"\n[search]\nword = ["Not mentioned", "xyzzy"]'


def likes_xyzzy(seen):
    """Which F1 scores 0. The model `soft` gives half credit to everything else."""
    likes = "xyzzy" in seen.text
    if "score" in seen.text:
        return json.dumps({"score": 1 if likes else 0.5 * (seen.json["model"] == "soft")})
    return "CORRECT" if likes else "WRONG"


@pytest.fixture
def run(cli, provider, own_cache):
    provider.respond = likes_xyzzy
    harness = write_harness("h", SAYING, toml=WORDS)

    def start(name, word, *flags):
        return cli("run", *BEAM, "--harness", harness, "--run-id", name, "--set", f"word={word}", *flags)

    return start


def report_of(name):
    return json.loads(Path("runs", name, "report.json").read_text())


def test_with_no_judge_f1_is_never_called_the_score(cli, run):
    printed = run("a", "Not mentioned").stdout
    assert "`benchseal judge runs/a --judge-model MODEL`" in printed
    for text in (printed, *(Path("runs/a", name).read_text() for name in ("report.md", "report.html"))):
        assert "No score yet" in text
        assert "F1 (not the score)" in text
        assert "question-micro" not in text
    assert "--on f1" in cli("compare", "runs/a", "runs/a", exit_code=2).stderr
    assert "F1 is not this benchmark's score" in cli("compare", "runs/a", "runs/a", "--on", "f1").stdout
    assert "which is not the score" in cli("show", "runs/a", "1/0").stdout


def test_the_judge_leads_gates_and_ranks_and_only_against_itself(cli, run):
    run("f1", "Not mentioned", *JUDGE)
    printed = run("liked", "xyzzy", *JUDGE).stdout
    run("other", "Not mentioned", "--judge-model", "soft", "--judge-prompt", "strict")
    liked, f1 = report_of("liked"), report_of("f1")
    assert liked["question_micro_mean"] < f1["question_micro_mean"]
    assert f"| judge:openai/j | judge-prompt:strict@{liked['judges'][0]['prompt']['sha256'][:8]}" in liked["signature"]
    accuracy, refuse = liked["headline"]["value"], liked["judges"][0]["control_scores"]["accuracy"]["refuse"]
    assert re.search(rf"test \(no model\) +{accuracy:.3f} +0\.000", printed)
    assert re.search(
        rf"always declines +{refuse:.3f} +{liked['controls']['refuse']['question_micro_mean']:.3f}", printed
    )
    gate = cli("compare", "runs/liked", "runs/f1", "--max-drop", 0.1, "--json", exit_code=1).json
    assert (gate["questions"], gate["a"]["mean"]) == (liked["questions"], pytest.approx(accuracy))
    assert cli("compare", "runs/f1", "runs/liked", "--on", "abstention", "--json").json["difference"] == 1
    rollup = cli("report", "runs/f1", "runs/other", "runs/liked", "--json").json
    assert [[entry["name"] for entry in each["entries"]] for each in rollup["rankings"]] == [["liked", "f1"], ["other"]]
    assert "0.500 of 1" in cli("show", "runs/other", "1/0").stdout


def test_the_judge_chooses_the_round_and_is_not_paid_again_for_it(cli, run, provider):
    run("r", "Not mentioned", *JUDGE, "--rounds", 1, "--improver", "search")
    first, second = report_of("r")["rounds"]
    assert second["chosen"]
    assert second["train"]["question_micro_mean"] < first["train"]["question_micro_mean"]
    assert report_of("r")["headline"]["value"] == second["train"]["accuracy"] > first["train"]["accuracy"]
    assert len({seen.body for seen in provider.seen}) == len(provider.seen)


def test_a_bundle_states_its_headline_holds_no_key_and_is_reproduced_by_a_judge(cli, run, provider, tmp_path):
    run("a", "xyzzy", *JUDGE)
    cli("pack", "runs/a")
    with zipfile.ZipFile("a.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(files["manifest.json"])
    assert (manifest["headline"], manifest["judge"]) == (report_of("a")["headline"], "j (strict)")
    keys = {text for key in open_dataset("sample-beam").keys for g in key.golds for text in (g.answer, *g.rubric)}
    assert [text for text in keys if len(text) > 12 and any(text.encode() in file for file in files.values())] == []

    prices = tmp_path / "prices.json"
    prices.write_text('{"j": {"input": 1, "output": 1}}')
    live = ("replay", "a.zip", "--sandbox", "none", "--reproduce", "--budget", 1, "--prices", prices)
    assert "--judge-model j" in cli(*live, exit_code=2).stderr
    assert "--judge-prompt" in cli(*live, "--judge-model", "j", "--judge-prompt", "lenient", exit_code=2).stderr
    reproduced = cli(*live, *JUDGE, "--json").json
    assert reproduced["live_mean"] == reproduced["stored_mean"] == pytest.approx(manifest["headline"]["value"])
    provider.respond = lambda seen: '{"score": 0}' if "score" in seen.text else "WRONG"
    assert cli(*live, *JUDGE, "--json", exit_code=1).json["outcome"] == "differs"

    manifest["headline"]["value"] = 0.99
    with zipfile.ZipFile("b.zip", "w") as archive:
        for name, content in (files | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    assert "headline.value is 0.99" in cli("verify", "b.zip", exit_code=1).stdout
