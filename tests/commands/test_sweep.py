import pytest

from benchseal.scoring.retrieval import Figures

SAMPLE = ("--dataset", "sample", "--tasks", "conv-1", "--sandbox", "none")
MEMORY = """
import os
from kit.memory import Hit

class Mine:
    def retain(self, session):
        {retain}

    def recall(self, question, k):
        return {recall}
"""


@pytest.fixture
def memory(tmp_path):
    def write(recall="[]", retain="pass"):
        (tmp_path / "mine.py").write_text(MEMORY.format(recall=recall, retain=retain))
        return "--memory", "mine.py"

    return write


def test_a_sweep_scores_each_k_beside_the_baseline_and_writes_nothing(cli, tmp_path):
    result = cli("sweep", "--memory", "lexical", "--k", "10,1", "--k", "10", *SAMPLE, "--json").json
    assert list(result["turn_recall"]) == ["1", "10"]
    assert 0.5 < result["turn_recall"]["1"] < result["turn_recall"]["10"]
    assert result["share_retrieved"]["10"] == pytest.approx(10 / 57)
    assert result["categories"]["temporal"]["questions"] == 4
    baseline = cli("baseline", "--k", "1,10", *SAMPLE[:4], "--json").json
    assert result["random"] == baseline["random"] == {name: baseline[name] for name in Figures.model_fields}
    assert not list(tmp_path.iterdir())


def test_sessions_are_compared_with_sessions_drawn_at_random(cli):
    result = cli("sweep", "--k", "2", "--set", "unit=session", *SAMPLE, "--json").json
    assert (result["unit"], result["random"]["turn_recall"]) == ("session", {"2": pytest.approx(0.4)})
    assert result["turn_recall"]["2"] > 0.7


def test_a_memory_gets_no_model_even_if_one_is_named(cli, memory, monkeypatch):
    monkeypatch.setenv("HG_AGENT_BACKEND", "mock")
    mine = memory(retain="assert 'BENCHSEAL_MODEL' not in os.environ")
    result = cli("sweep", *mine, "--k", "3", *SAMPLE, "--json").json
    assert (result["measurable"], result["turn_recall"]) == (True, {"3": 0})


@pytest.mark.parametrize(("name", "ending"), [("graphiti", "recall alone."), ("mem0", "--set infer=false.")])
def test_a_memory_that_needs_a_model_is_sent_to_run(cli, name, ending):
    error = cli("sweep", "--memory", name, *SAMPLE, exit_code=2).stderr
    assert "benchseal run --model NAME" in error
    assert error.strip().endswith(ending)


def test_hits_without_ids_are_not_measurable_and_never_zero(cli, memory):
    arguments = ("sweep", *memory(recall="['a fact']"), "--k", "3", *SAMPLE)
    result = cli(*arguments, "--json").json
    assert (result["complete"], result["measurable"], result["turn_recall"]) == (True, False, None)
    assert result["random"]["turn_recall"]["3"] == pytest.approx(3 / 57)
    assert "not measurable" in cli(*arguments).stdout


def test_a_hit_with_more_ids_than_k_gets_a_column_for_them_all(cli):
    result = cli("sweep", "--memory", "in-context", "--k", "2", *SAMPLE, "--json").json
    assert result["turn_recall"]["5"] == result["share_retrieved"]["5"] == 1


def test_the_text_of_another_conversation_is_no_evidence_whatever_its_id(cli, memory, sample):
    leaked = max((turn.text for turn in sample.keys[1].conversation.turns), key=len)
    evidence = sample.keys[0].golds[0].evidence
    result = cli("sweep", *memory(recall=f"[Hit({leaked!r}, {evidence!r})]"), "--k", "3", *SAMPLE, "--json").json
    assert "foreign-text" in [finding["code"] for finding in result["findings"]]
    assert result["turn_recall"] == {"3": 0}


def test_a_planted_dataset_is_swept_with_no_key(cli):
    result = cli("sweep", "--dataset", "sample-planted", "--k", "10", "--sandbox", "none", "--json").json
    assert result["categories"]["literal"]["turn_recall"]["10"] > result["random"]["turn_recall"]["10"]


def test_a_failed_ingest_gets_its_reason_and_no_figure(cli, memory):
    result = cli("sweep", *memory(retain="1 / 0"), *SAMPLE, "--json", exit_code=1).json
    assert (result["complete"], result["turn_recall"]) == (False, None)
    assert "ZeroDivisionError" in result["failures"]["sample/conv-1"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("sweep", "--k", "0"), "whole numbers"),
        (("baseline", "--k", "5,ten"), "'ten'"),
        (("baseline", "--k", ","), "empty"),
        (("baseline", "--unit", "turns"), "Did you mean 'turn'"),
        (("sweep", "--memory", "lexicon"), "Did you mean 'lexical'"),
        (("sweep", "--set", "top_k=3"), "--k"),
    ],
)
def test_a_wrong_call_says_what_to_do(cli, arguments, message):
    assert message in cli(*arguments, "--dataset", "sample", exit_code=2).stderr


def test_baseline_prints_the_exact_line(cli):
    assert "0.400" in cli("baseline", "--unit", "session", "--k", "2,99", "--dataset", "sample").stdout


@pytest.mark.heavy
@pytest.mark.parametrize(("name", "floor"), [("lexical", 0.81), ("hybrid", 0.82)])
def test_turn_recall_on_locomo(cli, locomo, name, floor):
    assert cli("sweep", "--memory", name, "--k", "10", "--json").json["turn_recall"]["10"] > floor
