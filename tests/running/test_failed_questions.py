"""A failure never helps a result and is never hidden, and a result says which questions it covers."""

import json
import shutil
from pathlib import Path

import pytest

import benchseal
from benchseal.datasets.dataset import open_dataset
from benchseal.datasets.selection import Selection
from benchseal.model import Attempt, Outputs, QuestionTrace
from benchseal.scoring.failures import MeasuredAttempt, count_failures
from benchseal.scoring.summary import signature
from support.harnesses import write_harness

FROZEN = Path(__file__).parents[1] / "frozen"
SAMPLE = ("--dataset", "sample", "--tasks", "conv-1", "--sandbox", "none")
CORRECTED = "The figures shown here are corrected"
EVERYTHING = """
class Everything:
    def __init__(self):
        self.passages = []

    def retain(self, session):
        {retain}

    def recall(self, question, k):
        if question.startswith("What"):
            raise KeyError("boom")
        return self.passages
"""


def memory(retain="self.passages += session.passages"):
    Path("mine.py").write_text(EVERYTHING.format(retain=retain))
    return "--memory", "mine.py"


def words(result):
    return " ".join(result.stdout.split())


def test_a_crashed_question_recalls_nothing_and_shows_wherever_the_result_does(cli, sample):
    golds = sample.key("conv-1").golds
    crashed = [f"conv-1/{gold.index}" for gold in golds if gold.question.startswith("What")]
    counted = [gold for gold in golds if gold.answerable and gold.evidence]
    recall = pytest.approx(sum(not gold.question.startswith("What") for gold in counted) / len(counted))
    run = ("run", *memory(), "--set", "top_k=99", *SAMPLE, "--run-id", "mine")
    report = cli(*run, "--json").json
    assert (report["failed"]["questions"], report["failed"]["by_cause"]) == (9, {"crashed": crashed})
    assert report["retrieval"]["turn_recall"]["99"] == recall
    swept = cli("sweep", *memory(), "--k", "99", *SAMPLE, "--json", exit_code=1).json
    assert (swept["turn_recall"]["99"], swept["failed"]) == (recall, report["failed"])
    assert "9 questions failed" in words(cli(*run, "--resume", "--strict", exit_code=1))

    whole = cli("run", "--memory", "in-context", *SAMPLE, "--run-id", "whole", "--strict")
    assert "hands back the whole conversation" in words(whole)
    Path("entries").mkdir()
    cli("pack", "mine", "--output", "entries/mine.zip")
    for command in (("compare", "whole", "mine"), ("report", "whole", "mine")):
        assert "has 9 failed questions" in words(cli(*command)), command
    assert "9 questions failed" in words(cli("verify", "entries/mine.zip"))
    for page in ("report.md", "report.html"):
        assert "9 questions failed" in Path("runs/mine", page).read_text(encoding="utf-8")
    cli("report", "mine")
    assert cli("compare", "mine", "mine", "--on", "recall", "--json").json["b"]["mean"] == recall
    shutil.unpack_archive("entries/mine.zip", "unpacked")
    assert json.loads(Path("unpacked/manifest.json").read_bytes())["format"] == 2


def test_a_failed_ingest_leads_with_its_cause_and_has_no_table_of_zeros(cli):
    page = cli("run", *memory(retain="1 / 0"), *SAMPLE, "--run-id", "r", exit_code=1).stdout
    assert "ZeroDivisionError" in page
    assert "0.000" not in page
    assert "The ingest failed" in Path("runs/r/report.html").read_text(encoding="utf-8")


def test_the_models_own_failures_are_named(sample):
    key = sample.select(["conv-1"], limit=5)[0]
    attempt = Attempt(task_id=key.task_id, trial=1, status="measured", scope="s")
    traces = {1: QuestionTrace(problem="cut_off"), 3: QuestionTrace(problem="too_long")}
    outputs = Outputs({0: "fine", 1: "half of", 2: " "}, {}, traces)
    failed = count_failures([MeasuredAttempt(key, attempt, outputs, asked_a_model=True)] * 2)
    assert failed.questions == 4
    causes = {"cut_off": 1, "empty": 2, "too_long": 3, "left_out": 4}
    assert failed.by_cause == {cause: (f"conv-1/{index}",) for cause, index in causes.items()}
    assert "empty" not in count_failures([MeasuredAttempt(key, attempt, outputs)]).by_cause


def test_strict_holds_for_a_matrix_and_in_python(cli):
    write_harness("h", "sys.exit(3)")
    experiment = {"name": "a", "agent": {"harness": "h"}, "benchmark": {"type": "sample", "answer_prompt": "x"}}
    Path("m.yaml").write_text(json.dumps({"experiments": [experiment]}))
    assert "20 failed questions" in words(cli("run", "--config", "m.yaml", *SAMPLE, "--strict", exit_code=1))
    with pytest.raises(benchseal.BenchsealError, match="allows none"):
        benchseal.run(harness="h", dataset="sample", tasks=["conv-1"], sandbox="none", strict=True)


def test_an_old_result_is_checked_by_the_rules_that_wrote_it(cli):
    shutil.unpack_archive(FROZEN / "crashed-run-1.zip", "old")
    path = Path("old/report.json")
    stored = json.loads(path.read_bytes())
    assert stored["retrieval"]["turn_recall"]["10"] == pytest.approx(13 / 27)
    for result in ("old", FROZEN / "crashed-bundle-1.zip"):
        verified = cli("verify", result, "--json").json
        assert verified["retrieval"]["turn_recall"]["10"] == pytest.approx(13 / 48)
        assert CORRECTED in verified["notes"][-1]
    assert "older report" in cli("compare", path, path, "--on", "recall", exit_code=2).stderr

    path.write_text(json.dumps(stored | {"edition": 2}))
    assert "was changed" in cli("verify", "old", exit_code=1).stderr
    path.write_text(json.dumps(stored | {"edition": 99}))
    assert "Upgrade benchseal" in cli("verify", "old", exit_code=2).stderr
    stored["retrieval"]["turn_recall"]["10"] = 0.9
    path.write_text(json.dumps(stored))
    assert "retrieval.turn_recall.10 is 0.9" in cli("verify", "old", exit_code=1).stderr


def test_an_old_bundle_with_crashes_replays_with_a_note(cli, bwrap):
    replayed = cli("replay", FROZEN / "crashed-bundle-1.zip", "--json").json
    assert (replayed["level"], replayed["failed"]["questions"]) == ("replayed", 9)
    assert CORRECTED in replayed["notes"][0]


def test_only_the_same_questions_share_a_signature(sample):
    def of(*selection):
        return signature(Selection(sample, sample.select(*selection), "harbor"), {})

    assert " questions:40 " in of()
    assert of(["conv-1"]) != of(["conv-2"])
    assert of((), ["conv-1/0", "conv-1/1"]) == of((), ["conv-1/1", "conv-1/0"]) != of((), ["conv-1/0", "conv-1/2"])


def test_the_signature_names_the_model_of_a_reused_ingest(cli, provider):
    run = ("run", "--memory", "in-context", *SAMPLE, "--limit", "1", "--json")
    assert "ingest:" not in cli(*run, "--model", "writer", "--run-id", "first").json["signature"]
    reused = cli(*run, "--model", "reader", "--reuse-state", "first").json["signature"]
    assert "model:openai/reader | ingest:openai/writer" in reused


def test_a_declared_split_is_not_denied(cli, sample):
    Path("ours").mkdir()
    shutil.copy(sample.path, "ours/conversations.json")
    Path("ours/dataset.toml").write_text(
        f'name = "ours"\nsha256 = "{sample.ref.sha256}"\n[split]\ntrain = ["conv-1"]\neval = ["conv-2"]\n'
    )
    Path("answers.json").write_text(json.dumps({gold.index: "x" for gold in open_dataset("ours").key("conv-1").golds}))
    page = words(cli("verify", "answers.json", "--dataset", "ours", "--task-id", "conv-1"))
    assert "has a held-out split, but this is not a run on it" in page
    assert "no held-out split" not in page
