"""`--memory-model`: the memory extracts with one model, and the reader answers with another."""

import json
from functools import partial
from pathlib import Path

import pytest
from memory_rig import memory_file
from memory_standins import Provider

from support.provider import StandIn

WHOLE = ("run", "--dataset", "sample", "--json")
RUN = (*WHOLE, "--tasks", "conv-1", "--limit", "2")
EXTRACTS = """
    from kit.llm import ask
    from kit.memory import memory_model

    class Notes:
        def __init__(self):
            self.notes = []

        def retain(self, session):
            self.notes.append(ask(session.id, model=memory_model()))

        def recall(self, question, k):
            return self.notes
"""


@pytest.fixture
def run(cli, tmp_path, provider):
    (tmp_path / "prices.json").write_text('{"big": {"input": 10, "output": 0}, "small": {"input": 1, "output": 0}}')
    flags = ("--memory", memory_file(tmp_path, EXTRACTS), "--model", "big", "--prices", "prices.json", "--run-id", "r")
    return lambda *more, start=RUN, **options: cli(*start, *flags, "--memory-model", "small", *more, **options)


def test_each_model_has_its_own_server_and_cost_and_the_bundle_replays(cli, run, provider, monkeypatch):
    with StandIn() as own:
        monkeypatch.setenv("HG_MEMORY_BASE_URL", own.url)
        report = run().json
    assert [seen.json["model"] for seen in provider.seen + own.seen] == ["big"] * 2 + ["small"] * 5
    assert not any("authorization" in seen.headers for seen in own.seen)
    big, small = report["run"]["model_usage"].values()
    assert (big["requests"], small["requests"]) == (2, 5)
    costs = [big["prompt_tokens"] * 10 / 1e6, small["prompt_tokens"] / 1e6]
    assert [big["cost_usd"], small["cost_usd"]] == pytest.approx(costs)
    assert "model:openai/big | memory-model:openai/small" in report["signature"]
    assert "Of that, small: 5 calls" in Path("runs/r/report.md").read_text()
    assert "memory_model" in run("--resume", "--memory-model", "other", exit_code=2).output.replace(" ", "_")
    cli("pack", "runs/r")
    assert "2 of 2 answers came out the same" in cli("replay", "r.zip").output


def test_the_memory_s_replies_do_not_prove_a_zero_for_the_reader(run, provider):
    provider.respond = lambda seen: "A note." if seen.json["model"] == "small" else ""
    run(exit_code=1)
    (attempt,) = Path("runs/r").glob("attempts/*/1/attempt.json")
    assert json.loads(attempt.read_text())["status"] == "unmeasured"


def test_a_memory_model_that_nothing_calls_is_pointed_out(run):
    assert "small was never called" in " ".join(run("--memory", "example").json["notes"])


def test_a_reused_state_is_not_credited_to_another_memory_model_nor_shown_as_cheaper(cli, run):
    run = partial(run, start=WHOLE)  # a board ranks no partial run
    run()
    again = ("--run-id", "again", "--reuse-state", "runs/r")
    for other in ("large", "big"):
        assert "made with another memory model" in run(*again, "--memory-model", other, exit_code=2).output
    assert "memory-model:openai/small | ingest:openai/small" in run(*again).json["signature"]
    warned = cli("report", "runs/r", "runs/again").stdout
    assert "The cost of again is not its whole cost" in warned
    assert "The cost of r is" not in warned
    costs = {row["name"]: row["cost_usd"] for row in cli("board", "runs", "--json").json["rankings"][0]["rows"]}
    assert (costs["r"] > 0, costs["again"]) == (True, None)


def test_a_mock_in_place_of_the_memory_s_model_is_a_finding_also_where_its_state_is_reused(cli, run, monkeypatch):
    monkeypatch.setenv("HG_MEMORY_BACKEND", "mock")
    first = run().json
    reused = run("--run-id", "again", "--reuse-state", "runs/r").json
    for report in (first, reused):
        assert "mock" in [finding["code"] for finding in report["findings"]]


@pytest.mark.heavy
def test_a_dry_run_counts_all_the_calls_that_mem0_makes(cli, monkeypatch):
    flags = (*RUN, "--memory", "mem0", "--model", "copyist", "--embedding-model", "bag")
    with Provider() as provider:
        monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
        estimate = cli(*flags, "--dry-run").json
        cli(*flags)
    assert estimate["usage"]["requests"] == len(provider.seen)
    sent = sum(len(seen.body) for seen in provider.seen) / 4
    assert estimate["usage"]["prompt_tokens"] == pytest.approx(sent, rel=0.05)
    assert "too low" not in str(estimate["notes"])
