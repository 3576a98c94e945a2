"""Run folders that a newer release wrote or that lost calls."""

import json
from pathlib import Path

import pytest

RUN = ("run", "--dataset", "sample", "--tasks", "conv-1", "--harness", "fullcontext", "--model", "m", "--json")


def test_a_file_of_a_newer_release_says_upgrade_and_blocks_no_other_run(cli, provider):
    cli(*RUN, "--limit", 1, "--run-id", "new")
    attempt = "attempts/conv-1/1"
    for name in ("status.json", f"{attempt}/attempt.json", f"{attempt}/verdict.json", f"{attempt}/calls.jsonl"):
        path = Path("runs/new", name)
        as_written = path.read_text()
        for change in ({"format": 99}, {"novelty": 1}):
            path.write_text(json.dumps(json.loads(as_written) | change) + "\n")
            said = cli("verify", "runs/new", exit_code=2).stderr
            assert ("Upgrade benchseal" in said, "Restore" in said) == (True, False), said
        path.write_text(as_written)
    path = Path("runs/new/run.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"sandbox": "novel"}))
    assert "Upgrade benchseal" in cli(*RUN, "--resume", "--run-id", "new", exit_code=2).stderr
    assert "new is passed over" in cli(*RUN, "--limit", 1, "--resume").stderr


@pytest.mark.parametrize("folder", ["attempts", "judges"])
def test_a_cut_record_of_calls_is_named_until_it_is_restored(cli, provider, folder):
    provider.respond = lambda seen: "CORRECT"
    cli(*RUN, "--limit", 3, "--run-id", "r", "--judge-model", "j")
    (path,) = Path("runs/r", folder).rglob("calls.jsonl")
    whole = path.read_bytes()
    path.write_bytes(whole[:-5])
    for _ in range(2):
        assert "made 3 calls, and the records now hold 2" in str(cli("report", "r", "--json").json["notes"])
    assert "calls.jsonl was cut" in cli("pack", "r", exit_code=1).stderr
    path.write_bytes(whole)
    assert "was cut" not in str(cli("report", "r", "--json").json["notes"])


def test_calls_that_were_read_ahead_are_read_again_once_their_record_changes(cli, provider):
    everywhere = [flag for flag in RUN if flag not in ("--tasks", "conv-1")]
    requests = cli(*everywhere, "--limit", 1, "--run-id", "r").json["usage"]["requests"]
    last = max(Path("runs/r").rglob("calls.jsonl"))
    last.write_bytes(last.read_bytes() * 2)
    assert requests > 1
    assert cli("report", "r", "--json").json["usage"]["requests"] == requests + 1
