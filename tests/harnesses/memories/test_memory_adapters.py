"""Libraries that swallow a failed ingest must not get away with it."""

import pytest
from memory_rig import PARROT, Attempt
from memory_standins import Provider, heams_checkout


@pytest.fixture
def provider():
    with Provider() as server:
        yield server


def test_heams_errors_fail_the_ingest_or_the_question(tmp_path):
    memory = heams_checkout(tmp_path / "heams")
    assert "choked" in Attempt(tmp_path, memory, config='{"chokes_on": "bakery"}').prepare(succeeds=False).log
    assert "extra keys" in Attempt(tmp_path, memory, config='{"typo": 1}').prepare(succeeds=False).log
    outputs = (
        Attempt(tmp_path, memory, config='{"chokes_on": "Which"}').prepare().answer(PARROT, "Who?", succeeds=False)
    )
    assert list(outputs.answers) == ["1"]


@pytest.mark.parametrize("memory", ["mem0", "hipporag"])
@pytest.mark.heavy
def test_a_model_that_gives_no_facts_fails_the_ingest(tmp_path, provider, memory):
    provider.fixed_reply = "I would rather not."
    log = Attempt(tmp_path, memory, variables=provider.variables).prepare(succeeds=False).log
    assert "Try another model" in log.splitlines()[-1]


@pytest.mark.heavy
def test_mem0_does_not_take_cut_off_reasoning_for_no_facts(tmp_path, provider):
    provider.fixed_reply = '<think>Perhaps {"memory": []}'
    log = Attempt(tmp_path, "mem0", variables=provider.variables).prepare(succeeds=False).log
    assert "while it was reasoning" in log.splitlines()[-1]


@pytest.mark.heavy
def test_hipporag_fails_when_calls_are_refused(tmp_path, provider):
    answer = provider.reply
    provider.reply = lambda *call: (400, {}) if "RDF" in str(call[-1]) and "bakery" in str(call[-1]) else answer(*call)
    assert (
        "could not read a passage"
        in Attempt(tmp_path, "hipporag", variables=provider.variables).prepare(succeeds=False).log
    )


@pytest.mark.heavy
def test_mem0_counts_from_the_session_s_date(tmp_path, provider):
    Attempt(tmp_path, "mem0", variables=provider.variables).prepare()
    assert "## Observation Date\n9:00 am on 2 March, 2021\n" in provider.chats[0][-1]["content"]


@pytest.mark.heavy
def test_mem0_without_inference_needs_no_chat_and_keeps_source_ids(tmp_path, provider):
    variables = {**provider.variables, "BENCHSEAL_MODEL": ""}
    outputs = Attempt(tmp_path, "mem0", variables=variables, infer=False).prepare().answer(PARROT)
    assert (outputs.retrieved["0"][0], provider.chats) == ("D2:2", [])
