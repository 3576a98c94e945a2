"""Runs with a model: outages, the budget, and picking up where they left off."""

import json
import random
import signal
import threading
from pathlib import Path

import pytest

import benchseal
from benchseal.base.words import dollars
from support.commands import Command
from support.harnesses import stored_answers, wait_until, write_harness
from support.provider import DROP, KEY, StandIn, echo_hash, error

RUN = ("run", "--harness", "fullcontext", "--dataset", "sample", "--model", "gpt-4o-mini", "--json")
SWALLOWS_ERRORS = """
from kit.llm import ask
try: answer = ask("hello")
except Exception: answer = "not mentioned"
save({q["index"]: answer for q in QUESTIONS})
"""
REMOTE = """
import json, os
from urllib.request import urlopen
class Remote:
    def retain(self, session): urlopen(os.environ["BENCHSEAL_SERVICE_STORE"], session.id.encode())
    def recall(self, question, k): return json.load(urlopen(os.environ["BENCHSEAL_SERVICE_STORE"], b""))["hits"]
"""


def outcome(run_id):
    report = json.loads(Path("runs", run_id, "report.json").read_bytes())
    return [stored_answers(f"runs/{run_id}", name) for name in ("conv-1", "conv-2")], report["usage"]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """The outcome of a run in which nothing goes wrong."""
    with pytest.MonkeyPatch.context() as patch, StandIn(echo_hash) as provider:
        patch.chdir(tmp_path_factory.mktemp("clean"))
        patch.setenv("HG_AGENT_BASE_URL", provider.url)
        patch.setenv("HG_AGENT_API_KEY", KEY)
        benchseal.run(harness="fullcontext", dataset="sample", model="gpt-4o-mini", run_id="clean")
        return outcome("clean")


def test_the_report_shows_usage_and_a_request(cli, provider):
    report = cli(*RUN).json
    assert report["usage"]["requests"] == len(provider.seen) == 40
    assert report["usage"]["prompt_tokens"] == sum(len(seen.body) // 4 for seen in provider.seen)
    assert report["usage"]["cost_usd"] == pytest.approx((report["usage"]["prompt_tokens"] * 0.15 + 80 * 0.6) / 1e6)
    assert '"model": "gpt-4o-mini"' in report["run"]["request"]["text"]


def test_the_mock_backend_says_so(cli):
    report = cli("run", "--dataset", "sample", "--limit", 1, "--model", "mock", "--json").json
    assert report["usage"]["requests"] > 0
    assert "mock" in [finding["code"] for finding in report["findings"]]


def test_passing_faults_change_nothing(cli, provider, clean):
    chance, faults = random.Random(0), [DROP, error(429, "slow_down"), error(500, "x"), {"error": {"code": 502}}]
    provider.respond = lambda seen: chance.choice(faults) if chance.random() < 0.2 else echo_hash(seen)
    cli(*RUN, "--run-id", "r")
    assert outcome("r") == clean
    assert len(provider.seen) > 40


def test_an_outage_is_unmeasured_whatever_the_harness_makes_of_it(cli, provider, bwrap):
    provider.respond = lambda seen: error(401, "invalid_api_key")
    report = cli(*RUN, "--harness", write_harness("h", SWALLOWS_ERRORS), "--jobs", 1, exit_code=1).json
    assert (report["complete"], report["question_micro_mean"], len(provider.seen)) == (False, None, 1)
    for task in report["tasks"].values():
        assert (task["status"], task["reward"]) == ("unmeasured", None)
        assert "API key" in task["reason"]


def test_a_prompt_that_is_too_long_is_measured_and_reported(cli, provider):
    provider.respond = lambda seen: error(400, "context_length_exceeded") if provider.seen.index(seen) < 3 else "fits"
    report = cli(*RUN, "--limit", 3).json
    assert (report["complete"], report["run"]["call_problems"]) == (True, {"too_long": 3})
    assert any("too long" in note for note in report["notes"])


def test_resume_after_a_spent_quota(cli, provider, clean):
    provider.respond = lambda seen: (
        echo_hash(seen) if provider.seen.index(seen) < 15 else error(429, "insufficient_quota")
    )
    assert cli(*RUN, "--run-id", "r", exit_code=1).json["usage"]["requests"] == 15
    provider.respond, provider.seen[:] = echo_hash, []
    cli(*RUN, "--run-id", "r", "--resume")
    assert (outcome("r"), len(provider.seen)) == (clean, 25)


def test_the_budget_holds_over_resumes_until_a_new_one_is_given(cli, provider, clean):
    for flags, least, most in (
        ("--budget 0.005", 0, 0.005),
        ("--resume", 0, 0.005),
        ("--resume --budget 0.008", 0.001, 0.008),
        ("--resume", 0.001, 0.008),
    ):
        assert least < cli(*RUN, "--run-id", "r", *flags.split(), exit_code=1).json["usage"]["cost_usd"] <= most
    cli(*RUN, "--run-id", "r", "--budget", 1, "--resume")
    assert len(provider.seen) == 40
    assert outcome("r")[0] == clean[0]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_resume_after_a_signal_pays_only_for_calls_in_flight(cli, provider, clean, stop):
    released = threading.Event()
    provider.respond = lambda seen: (provider.seen.index(seen) < 25 or released.wait(60)) and echo_hash(seen)
    command = [*RUN, "--concurrency", "3", "--jobs", "1", "--runs-root", "runs/stopped"]
    with Command(*command) as process:
        wait_until(lambda: len(provider.seen) == 28)
        assert "in use" in cli(*command, "--resume", exit_code=1).stderr
        process.send_signal(stop)
        process.wait()
    released.set()
    run_id = cli(*command, "--resume").json["run"]["id"]
    assert (outcome(f"stopped/{run_id}"), len(provider.seen)) == (clean, 43)


def test_resume_redoes_only_what_was_lost_and_trials_share_nothing(cli, provider, bwrap):
    provider.respond = lambda seen: (
        error(500, "x") if len(provider.seen) in (2, 3, 5) else f"reply {len(provider.seen)}"
    )
    run = (*RUN, "--harness", write_harness("h", SWALLOWS_ERRORS), "--run-id", "r", "--trials", 4, "--jobs", 1)
    cli(*run, "--retries", 0, "--tasks", "conv-1,conv-2", exit_code=1)
    kept = {path: path.stat().st_mtime_ns for path in Path("runs/r").rglob("answers.json")}
    assert cli(*run, "--resume", "--tasks", "conv-2,conv-1").json["usage"]["requests"] == 8
    assert (len(kept), len(provider.seen)) == (5, 11)
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    assert len({path.read_bytes() for path in Path("runs/r").rglob("answers.json")}) == 8


def test_resume_names_what_has_changed(cli, provider):
    run = (*RUN, "--run-id", "r", "--limit", 1, "--resume")
    cli(*run)
    Path("p.txt").write_text("{conversation} {question}")
    for flags, message in {
        "--model other": "model was gpt-4o-mini and is now other",
        "--harness loop": "harness was fullcontext@",
        "--set prompt=p.txt": "setting prompt",
        "--presentation harbor": "presentation was open",
        "--tasks conv-1": "choice of tasks",
    }.items():
        assert message in cli(*run, *flags.split(), exit_code=2).stderr


def test_no_call_arrives_after_a_harness_has_ended(cli, provider, bwrap):
    """When it ends, many calls are still queued at the gateway."""
    code = """
    import itertools, threading
    from kit.llm import ask
    for n in range(8): threading.Thread(target=lambda n=n: [ask(f"{n} {i}") for i in itertools.count()]).start()
    ask("one"), ask("two"), save({0: "a"}), os._exit(0)"""
    provider.respond = lambda seen: threading.Event().wait(0.05) or "again"
    report = cli(*RUN, "--harness", write_harness("h", code), "--questions", "conv-1/0", "--concurrency", 4).json
    assert report["usage"]["requests"] == len(provider.seen) > 2


def test_a_dry_run_estimates_without_a_call_or_a_folder(cli, provider):
    estimate = cli(*RUN, "--dry-run", "--trials", 2).json
    assert (provider.seen, Path("runs").exists()) == ([], False)
    real = cli(*RUN, "--trials", 2).json["usage"]
    assert estimate["usage"]["requests"] == real["requests"]
    assert estimate["usage"]["cost_usd"] < estimate["uncached_cost_usd"] == pytest.approx(real["cost_usd"], rel=0.1)


def test_a_dry_run_says_where_flex_would_save_money(cli, provider):
    run = ("run", "--dataset", "sample", "--harness", "fullcontext", "--limit", 1, "--dry-run", "--sandbox", "none")
    flex = cli(*run, "--model", "gpt-5-mini", "--service-tier", "flex", "--json").json["usage"]["cost_usd"]
    assert f"flex it would cost {dollars(flex)}" in cli(*run, "--model", "gpt-5-mini").stdout
    assert "flex" not in cli(*run, "--model", "gpt-4o-mini").stdout


def test_a_dry_run_with_a_store_counts_the_readers_calls_and_calls_nobody(cli, provider):
    Path("remote.py").write_text(REMOTE)
    flags = ("--memory", "remote.py", "--service", f"store={provider.origin}", "--sandbox", "none")
    estimate = cli("run", *RUN[3:], *flags, "--tasks", "conv-1", "--dry-run").json
    assert (estimate["usage"]["requests"], provider.seen) == (20, [])
    assert estimate["usage"]["prompt_tokens"] > 20 * 300  # with stand-ins for the hits
    assert not any("too low" in note for note in estimate["notes"])
