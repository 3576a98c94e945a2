"""Libraries that swallow a failed ingest must not get away with it."""

import hashlib
import json

import pytest
from memory_rig import PARROT, Attempt, memory_harness
from memory_standins import Provider, heams_checkout

from benchseal.execution.harness.memories import with_memory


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


@pytest.mark.parametrize("memory", ["mem0", "hipporag", "graphiti", "cognee"])
@pytest.mark.heavy
def test_a_model_that_thinks_gets_room_and_a_reply_that_is_cut_off_fails_the_ingest(tmp_path, provider, memory):
    provider.thinks_for = 5000
    variables = {**provider.variables, "BENCHSEAL_MEMORY_MODEL": "thinker"}
    Attempt(tmp_path, memory, variables=variables).prepare()
    assert {seen.json["model"] for seen in provider.seen} == {"thinker", "bag"}
    assert not any(seen.json.keys() & {"max_tokens", "max_completion_tokens"} for seen in provider.seen)
    log = Attempt(tmp_path, memory, variables=variables, reply_tokens=4000).prepare(succeeds=False).log
    assert "--set reply_tokens=N" in log.splitlines()[-1]


def test_milamem_is_given_the_run_s_models_and_the_file_that_tiktoken_would_download(tmp_path):
    memory = heams_checkout(tmp_path / "heams")
    plugin = tmp_path / "heams/memory_plugins/overlap"
    source = plugin / "src/overlap/__init__.py"
    source.write_text(
        source.read_text().replace('type_name="overlap"', 'type_name="milamem"')
        + "import json, sys\nConfig.model_validate = lambda values: sys.exit(json.dumps(values))"
    )
    models = {"BENCHSEAL_MEMORY_MODEL": "small", "BENCHSEAL_EMBEDDING_MODEL": "bag"}
    attempt = Attempt(tmp_path, memory, variables=models, config='{"consolidation": {"max_pending_per_run": 7}}')
    config = json.loads(attempt.prepare(succeeds=False).log)
    assert config["consolidation"] == {"llm_model": "openai:small", "max_pending_per_run": 7}
    assert config["dedup_strategy"] == {"kind": "semantic", "embed_model": "openai:bag"}

    assert not attempt.harness.model_files
    project = plugin / "pyproject.toml"
    project.write_text(project.read_text().replace('"heams>=1"', '"heams>=1", "tiktoken>=0.7"'))
    ((name, pin),) = with_memory(memory_harness(), memory).model_files.items()
    assert name == f"tiktoken/{hashlib.sha1(pin.url.encode()).hexdigest()}"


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
