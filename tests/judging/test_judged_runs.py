"""Judges in `run`, and `judge`, `show` and `report` on a run's folder."""

import json
import os
import shutil
import signal
import threading
from pathlib import Path

import pytest

from benchseal.stored.folder import RunFolder, locked
from support.provider import error
from support.results import case_in, fair_judge

RUN = ("run", "--harness", "fullcontext", "--dataset", "sample", "--model", "gpt-4o-mini", "--sandbox", "none")
SMALL = (*RUN, "--limit", 4, "--run-id", "r", "--json")
JUDGE = ("--judge-model", "gpt-4.1-nano")


def answer_or_judge(judge=fair_judge):
    return lambda seen: judge(seen) if is_judge(seen) else "May 2024"


def is_judge(seen):
    return seen.json["model"] != "gpt-4o-mini"


@pytest.fixture(autouse=True)
def _answers(provider):
    provider.respond = answer_or_judge()


def test_judging_starts_while_other_attempts_still_run(cli, provider):
    report = cli(*SMALL, *JUDGE, "--jobs", 1, "--trials", 2).json
    (judge,) = report["judges"]
    assert (judge["accuracy"], judge["scores"]["sample/conv-1"]["2"]) == (1 / 8, 1)
    assert (report["usage"]["requests"], judge["usage"]["requests"]) == (16, 8)  # the second trial repeats the first
    order = list(map(is_judge, provider.seen))
    assert order != sorted(order)


def test_a_judge_that_fails_leaves_f1_standing_and_can_be_resumed(cli, provider):
    provider.respond = answer_or_judge(lambda seen: error(401, "invalid_api_key"))
    report = cli(*SMALL, *JUDGE, "--jobs", 1, exit_code=1).json
    assert (report["complete"], report["judges"][0]["accuracy"], report["judges"][0]["errors"]) == (True, None, 8)
    assert report["question_micro_mean"] > 0
    assert "API key" in report["judges"][0]["reason"]
    cli("report", "r", exit_code=1)

    provider.respond, provider.seen[:] = answer_or_judge(), []
    assert cli(*SMALL, *JUDGE, "--resume").json["judges"][0]["accuracy"] == 1 / 8
    assert [is_judge(seen) for seen in provider.seen] == [True] * 8
    assert RunFolder(Path("runs/r")).status().state == "complete"


def test_the_budget_covers_the_harness_and_the_judges_also_on_resume(cli, provider):
    dear = ("--judge-model", "gpt-4o", "--budget", 0.0173)
    for extra in ([], ["--resume"]):
        report = cli(*SMALL, *dear, *extra, exit_code=1).json
        spent = report["usage"]["cost_usd"] + report["judges"][0]["usage"]["cost_usd"]
        assert 0 < report["judges"][0]["usage"]["requests"] < 8
        assert spent + 1024 * 10e-6 <= 0.0173 + 0.002  # it stopped when the longest reply no longer fitted


def test_judges_are_checked_and_estimated_before_anything_runs(cli, provider):
    assert "lenient" in cli(*SMALL, *JUDGE, "--judge-prompt", "lenent", exit_code=2).stderr
    assert "--judge-model" in cli(*SMALL, "--judge-controls", exit_code=2).stderr
    estimate = cli(*SMALL, *JUDGE, "--dry-run").json
    assert (estimate["usage"]["requests"], estimate["judge_usage"]["requests"]) == (16, 8)
    assert (provider.seen, Path("runs").exists()) == ([], False)


def test_an_interrupted_judge_keeps_its_verdicts(cli, provider):
    cli(*SMALL)
    provider.seen.clear()
    over = threading.Event()

    def interrupt_at_the_fourth(seen):
        if len(provider.seen) == 4:
            os.kill(os.getpid(), signal.SIGINT)
            over.wait(0.3)
        return fair_judge(seen)

    provider.respond = interrupt_at_the_fourth
    (judge,) = cli("judge", "r", *JUDGE, "--concurrency", 1, "--json", exit_code=1).json["judges"]
    assert (judge["errors"], judge["reason"]) == (5, "It was interrupted.")
    cli("judge", "r")
    assert len(provider.seen) == 8  # the call that was under way was recorded too


def test_rejudge_rewrites_the_reports_and_show_tells_the_whole_story(cli, provider):
    cli(*SMALL)
    provider.seen.clear()
    report = cli("rejudge", "runs/r", *JUDGE, "--json").json
    assert all(map(case_in, provider.seen))
    assert json.loads(Path("runs/r/report.json").read_bytes()) == report
    assert report["judges"][0]["prompt"]["sha256"] in Path("runs/r/report.md").read_text()
    assert cli("verify", "runs/r", "--json").json["judges"] == report["judges"]

    detail = cli("show", "r", "conv-1/2", "--json").json
    (call,) = detail["calls"]
    assert (detail["gold"], detail["answer"], detail["score"], call["reply"]) == ("May 2024", "May 2024", 1, "May 2024")
    assert f"Question: {detail['question']}" in call["request"]
    assert "Slovenia" in detail["evidence"][0]["text"]
    assert (
        detail["judges"]["gpt-4.1-nano (strict)"].items() >= {"correct": True, "reply": "CORRECT", "rule": None}.items()
    )
    assert "in both: may 2024" in cli("show", "r", "conv-1/2").stdout
    for wrong, said in (["conv-1/9"], "did not ask"), (["conv1/2"], "conv-1"), (["conv-1/2", "--trial", 2], "no trial"):
        assert said in cli("show", "r", *wrong, exit_code=2).stderr


def test_show_marks_recalled_evidence_and_keeps_text_from_steering_the_terminal(cli, provider):
    provider.respond = lambda seen: "\x1b[2J[bold]gone"
    cli(*RUN, "--harness", "memory", "--questions", "conv-1/11", "--run-id", "r")
    shown = cli("show", "r", "conv-1/11").stdout
    assert "Recalled: 100.0% of the evidence" in shown
    assert any(line.startswith("  * D") and "Biscuit" in line for line in shown.splitlines())
    assert "\\x1b[2J[bold]gone" in shown


def test_report_leaves_a_running_run_and_a_read_only_folder_alone(cli, monkeypatch):
    report = cli(*SMALL).json
    Path("runs/r/report.json").unlink()
    with locked(RunFolder(Path("runs/r"))):
        assert "in use" in cli("report", "r", exit_code=1).stderr
        assert "in use" in cli("judge", "r", *JUDGE, exit_code=1).stderr
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # permissions would not bind root
    assert cli("report", "r", "--json").json == report
    assert not Path("runs/r/report.json").exists()


def test_the_prompt_is_read_once_so_it_may_be_a_pipe(cli, provider):
    provider.respond = lambda seen: "CORRECT"
    reading, writing = os.pipe()
    os.write(writing, b"Be strict.")
    os.close(writing)
    with os.fdopen(reading):
        flags = ("--dataset", "sample", "--limit", 1, "--judge-model", "j", "--judge-prompt", f"/dev/fd/{reading}")
        (judge,) = cli("run", *flags, "--json").json["judges"]
    assert judge["prompt"]["text"] == "Be strict."


def test_an_unreliable_judge_is_named_in_rollups_and_comparisons(cli, provider):
    provider.respond = answer_or_judge(lambda seen: "CORRECT")
    cli(*SMALL, *JUDGE, "--judge-controls")
    shutil.copytree("runs/r", "runs/s")
    for command in (("report",), ("compare", "--on", "judge")):
        assert "is unreliable: it accepts 100.0%" in " ".join(cli(*command, "runs/r", "runs/s").stdout.split())
