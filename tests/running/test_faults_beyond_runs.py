"""Sweeps, probes, rounds and matrices keep the rule of runs: the fault of a provider or a store is never a figure."""

import json
from pathlib import Path

import pytest

from benchseal.gateway import tries
from support.faults import NEVER_MEASURED, OF_ONE_QUESTION
from support.harnesses import write_harness
from support.provider import StandIn, error

FAULTS = {
    **{name: fault for name, (fault, _) in NEVER_MEASURED.items()},
    **OF_ONE_QUESTION,  # on every call, so that nothing proves them
    "spent quota": error(429, "insufficient_quota"),
}
SWALLOWS_ERRORS = """
from kit.llm import ask
def answer(question):
    try: return ask(question)
    except Exception: return "no idea"
"""
HARNESS = SWALLOWS_ERRORS + 'save({q["index"]: answer(q["question"]) for q in QUESTIONS})'
IMPROVER = """
import json, os
json.dump({"mode": answer("improve")}, open(os.environ["BENCHSEAL_STATE"] + "/settings.json", "w"))
"""
MEMORY = """
from urllib.request import urlopen
import os

class Mine:
    def retain(self, session):
        pass

    def recall(self, question, k):
        try: {call}
        except Exception: pass
        return []
"""
EMBED = """urlopen(os.environ["OPENAI_BASE_URL"] + "/embeddings", b'{"model": "e", "input": "oak"}')"""
ONE = ("--dataset", "sample", "--questions", "conv-1/0", "--run-id", "r")
QUICK = ("--model", "m", "--retries", 0, "--sandbox", "none", "--json")


def with_faults(*quick):
    """These in every test run, and the others among the heavy tests."""
    cases = [
        pytest.param(fault, id=name, marks=[] if name in quick else pytest.mark.heavy) for name, fault in FAULTS.items()
    ]
    return pytest.mark.parametrize("fault", cases)


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr(tries, "pause", lambda *_: 0)


@with_faults("proxy")
def test_a_sweep_whose_embedder_fails_has_no_recall(cli, provider, fault):
    provider.respond = lambda seen: fault
    Path("mine.py").write_text(MEMORY.format(call=EMBED))
    flags = ("--memory", "mine.py", "--embedding-model", "e", "--dataset", "sample", "--tasks", "conv-1", *QUICK[2:])
    swept = cli("sweep", *flags, exit_code=1).json
    assert provider.seen
    assert (swept["complete"], swept["turn_recall"]) == (False, None)


@pytest.mark.parametrize("status", [403, pytest.param(502, marks=pytest.mark.heavy)])
def test_a_sweep_whose_store_fails_has_no_recall(cli, status):
    Path("mine.py").write_text(MEMORY.format(call='urlopen(os.environ["BENCHSEAL_SERVICE_STORE"] + "/search", b"")'))
    with StandIn(lambda seen: (200 if len(store.seen) < 3 else status, {}, {})) as store:
        flags = ("--memory", "mine.py", "--service", f"store={store.url}", "--dataset", "sample", *QUICK[2:])
        swept = cli("sweep", *flags, exit_code=1).json
    assert (swept["complete"], swept["turn_recall"]) == (False, None)


@with_faults("empty")
def test_a_probe_whose_model_fails_concludes_nothing(cli, provider, fault):
    provider.respond = lambda seen: fault
    flags = ("--harness", write_harness("h", HARNESS), "--dataset", "sample", "--tasks", "conv-1", "--sample", 3)
    assert "nothing follows" in cli("probe", *flags, *QUICK, exit_code=1).stderr


@with_faults("too_long")
def test_a_round_whose_improver_gets_no_reply_is_made_again(cli, provider, fault):
    provider.respond = lambda seen: fault if "improve" in seen.text else "an answer"
    Path("improve.py").write_text(SWALLOWS_ERRORS + IMPROVER)
    harness = write_harness("h", HARNESS, toml='[settings]\nmode = ""')
    run = ("run", "--harness", harness, *ONE, "--rounds", 1, "--improver", "improve.py", *QUICK)
    stopped = cli(*run, exit_code=1).json
    assert (stopped["question_micro_mean"], len(stopped["rounds"])) == (None, 1)
    provider.respond = lambda seen: "better"
    cli(*run, "--resume")
    assert json.loads(Path("runs/r/rounds/1/round.json").read_bytes())["settings"] == {"mode": "better"}


@with_faults("dropped")
def test_an_experiment_whose_model_fails_has_no_score_until_it_is_resumed(cli, provider, fault):
    provider.respond = lambda seen: fault if seen.json["model"] == "bad" else "an answer"
    write_harness("h", HARNESS)
    Path("m.yaml").write_text(
        "benchmark: {answer_prompt: unused}\n"
        "experiments: [{name: a, agent: {harness: h, model_id: good}}, {name: b, agent: {harness: h, model_id: bad}}]"
    )
    run = ("run", "--config", "m.yaml", *ONE, *QUICK[2:])
    rollup = cli(*run, exit_code=1).json
    means = {e["name"]: e["report"]["question_micro_mean"] for each in rollup["rankings"] for e in each["entries"]}
    assert (means, rollup["complete"]) == ({"a": 0, "b": None}, False)
    provider.respond = lambda seen: "an answer"
    assert cli(*run, "--resume").json["complete"]
