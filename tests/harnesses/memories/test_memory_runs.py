"""Memories in whole runs: the sandbox, the gateway and the report."""

import json
from pathlib import Path

import pytest
from memory_rig import memory_file
from memory_standins import Caura, Provider

RUN = ("run", "--harness", "memory", "--dataset", "sample", "--tasks", "conv-1", "--limit", "2", "--json")
KEY = "mc_not_a_real_key"
SOMEONE_ELSE_S = {"tenant_id": "default", "agent_id": "other", "fleet_id": "other", "content": "Keep this one."}


def stored(name):
    (path,) = Path("runs").glob(f"*/attempts/*/1/{name}")
    return json.loads(path.read_text())


@pytest.fixture
def caura(monkeypatch):
    monkeypatch.setenv("BENCHSEAL_SERVICE_CAURA_HEADER", f"X-API-Key: {KEY}")
    with Caura(KEY) as server:
        server.memories.append(SOMEONE_ELSE_S)
        yield server


def assert_clean(caura):
    assert caura.memories == [SOMEONE_ELSE_S]
    assert not any(KEY.encode() in path.read_bytes() for path in Path("runs").rglob("*") if path.is_file())


def test_caura_retries_safely_and_cleans_up_only_its_own(cli, caura):
    caura.faults, caura.replies_to_lose, caura.searches_to_time_out = [429], 1, 1
    cli(*RUN, "--memory", "caura", "--service", f"caura={caura.origin}")
    writes = [seen.headers["x-bulk-attempt-id"] for seen in caura.seen if seen.path.endswith("/bulk")]
    assert (len(writes), len(set(writes)), stored("attempt.json")["reason"]) == (3, 1, None)
    items = next(seen for seen in caura.seen if seen.path.endswith("/bulk")).json["items"]
    assert [len(ids) for ids in stored("recall.json")["retrieved"].values()] == [len(items)] * 2
    assert_clean(caura)


def test_a_half_filled_store_is_asked_nothing_and_cleaned_up(cli, caura):
    caura.refused_word = "accordion"
    cli(*RUN, "--memory", "caura", "--service", f"caura={caura.origin}", exit_code=1)
    assert "Caura stored" in stored("attempt.json")["reason"]
    assert [seen.method for seen in caura.seen if seen.method != "GET"] == ["POST", "DELETE"]
    assert_clean(caura)


@pytest.mark.heavy
def test_a_vendor_s_sdk_works_unchanged_through_a_service(cli, caura, tmp_path):
    page = (Path(__file__).parents[3] / "docs" / "memories.md").read_text()
    memory = memory_file(tmp_path, page.partition("```python\n")[2].partition("```")[0])
    cli(*RUN, "--memory", memory, "--service", f"caura={caura.origin}")
    assert stored("attempt.json")["reason"] is None
    assert all(stored("recall.json")["retrieved"].values())
    assert caura.seen[0].headers["user-agent"].startswith(("python-httpx", "caura"))
    assert_clean(caura)


def test_a_stored_snapshot_is_the_same_memory(cli):
    first = cli(*RUN, "--memory", "in-context", "--run-id", "first").json
    again = cli(*RUN, "--harness", "runs/first/harness", "--sandbox", first["sandbox"]).json
    assert (again["signature"], again["tasks"]) == (first["signature"], first["tasks"])


@pytest.mark.heavy
@pytest.mark.parametrize("memory", ["mem0", "hipporag"])
def test_a_library_s_model_calls_go_through_the_gateway_and_outlast_a_429(cli, monkeypatch, memory):
    with Provider() as provider:
        monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        provider.faults = [429, 429]
        report = cli(*RUN, "--memory", memory, "--model", "copyist", "--embedding-model", "bag").json
    assert stored("attempt.json")["reason"] is None
    assert list(stored("answers.json").values()) == ["A reply."] * 2
    assert report["usage"]["requests"] == len(provider.seen) - 2
    assert {seen.headers["authorization"] for seen in provider.seen} == {f"Bearer {KEY}"}
