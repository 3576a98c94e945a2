"""What discredits a result stays with it when another command takes it up."""

import textwrap
from pathlib import Path
from unittest.mock import Mock

import pytest

import benchseal
from support.harnesses import write_harness

RUN = ("run", "--dataset", "sample", "--sandbox", "none", "--run-id", "r", "--json")
JUDGE = ("--judge-model", "j", "--judge-prompt", "strict")
EMBEDS = """
    import json, os, urllib.request
    body = json.dumps({"model": "e", "input": ["oak"]}).encode()
    headers = {"Content-Type": "application/json", "Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
    urllib.request.urlopen(urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/embeddings", body, headers))
"""
MEMORY = """
class Mine:
    def retain(self, session): ...
    def recall(self, question, k): return []
"""


def test_a_judged_sample_keeps_the_failures_and_the_debug_mark_of_its_run(cli, provider):
    provider.respond = lambda seen: "CORRECT"
    harness = write_harness("h", 'save({q["index"]: "oak" for q in QUESTIONS if q["index"] % 2})')
    whole = cli(*RUN, "--harness", harness, "--tasks", "conv-1", "--debug").json
    sample = cli("judge", "runs/r", *JUDGE, "--sample", 8, "--json").json
    asked = {f"conv-1/{index}" for index in sample["tasks"]["sample/conv-1"]["scores"]}
    failed = asked.intersection(whole["failed"]["by_cause"]["left_out"])
    assert 0 < sample["failed"]["questions"] == len(failed) < whole["failed"]["questions"]
    assert set(sample["failed"]["by_cause"]["left_out"]) == failed
    assert (sample["debug"], "no-sandbox" in [finding["code"] for finding in sample["findings"]]) == (True, True)
    (judged,) = Path("runs").glob("judged-*")
    assert "is a debug run" in cli("compare", judged, judged, "--max-drop", 0, exit_code=2).output


def test_mock_embeddings_beside_a_real_model_are_pointed_out(cli, provider, monkeypatch):
    monkeypatch.setenv("HG_EMBEDDING_BACKEND", "mock")
    harness = write_harness("h", EMBEDS + '    save({0: "oak"})')
    report = cli(*RUN, "--harness", harness, "--questions", "conv-1/0", "--model", "m", "--embedding-model", "e").json
    assert (report["run"]["backend"], report["usage"]["requests"]) == ("openai", 1)
    assert "mock" in [finding["code"] for finding in report["findings"]]


def test_an_unreliable_judge_is_marked_on_a_board_and_in_the_verdict(cli, provider):
    provider.respond = lambda seen: "CORRECT"
    harness = write_harness("h", 'save({q["index"]: "oak" for q in QUESTIONS})')
    cli(*RUN, "--harness", harness, "--dataset", "sample-longmemeval", *JUDGE, "--judge-controls")
    assert "judge-unsound" in cli("board", "runs").stdout
    assert "judge-unsound" in cli("verify", "runs/r").stdout


def test_a_sweep_says_that_its_embeddings_are_a_mock_s(cli, monkeypatch):
    monkeypatch.setenv("HG_AGENT_BACKEND", "mock")
    flags = ("--dataset", "sample", "--tasks", "conv-1", "--sandbox", "none", "--embedding-model", "e")
    Path("mine.py").write_text(f"{textwrap.dedent(EMBEDS)}\n{MEMORY}")
    assert "mock backend" in cli("sweep", "--memory", "mine.py", *flags).stdout


@pytest.mark.parametrize("backends", [("openai", "mock"), ("mock", "openai")])
def test_a_mock_judge_does_not_hide_the_verdicts_of_its_namesake(cli, provider, monkeypatch, backends):
    provider.respond = lambda seen: "CORRECT"
    harness = write_harness("h", 'save({q["index"]: "oak" for q in QUESTIONS})')
    cli(*RUN, "--harness", harness, "--dataset", "sample-longmemeval", "--sample", 2)
    monkeypatch.setattr("benchseal.judging.queue.shutil", Mock())  # the first release kept a mock that came first
    for backend in backends:
        monkeypatch.setenv("HG_JUDGE_BACKEND", "mock" if backend == "mock" else "")  # or else the stand-in
        report = cli("judge", "runs/r", *JUDGE, "--json", exit_code=None).json
    assert [judge["backend"] for judge in report["judges"]] == list(backends)
    assert report["outcomes"]["answers"]["right"] == 2
    assert [row["j (strict)"] for row in benchseal.rows("runs/r")] == [1, 1]


def test_reused_replies_prove_a_zero_only_for_a_failure_that_their_run_had(cli, provider):
    answer = """
        from kit.llm import chat
        save({n: chat([dict(role="user", content=word)]).text for n, word in enumerate(("oak", SETTINGS["word"]))})
    """
    harness = write_harness("h", answer, toml='[settings]\nword = "elm"')
    run = (*RUN, "--harness", harness, "--questions", "conv-1/0,conv-1/1", "--presentation", "harbor", "--model", "m")
    provider.respond = lambda seen: "oak" if "oak" in seen.text else ""
    first = cli(*run).json
    assert first["failed"]["questions"] == 1
    provider.respond = lambda seen: ""
    assert cli(*run, "--run-id", "same", "--reuse-calls", "r").json["tasks"] == first["tasks"]
    assert cli(*run, "--run-id", "same", "--reuse-calls", "r", "--resume").json["tasks"] == first["tasks"]
    changed = cli(*run, "--run-id", "changed", "--reuse-calls", "r", "--set", "word=ash", exit_code=1).json
    assert changed["question_micro_mean"] is None
    assert "No call gave a usable reply" in changed["tasks"]["sample/conv-1"]["reason"]
