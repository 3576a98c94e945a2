"""Which key goes to which server."""

import pytest

from benchseal.errors import UsageError
from benchseal.gateway.keys import key_in
from benchseal.gateway.providers.provider import find_provider
from support.provider import error
from support.results import right, write_answers


@pytest.fixture(autouse=True)
def other_keys(monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, f"the-{name}")


@pytest.mark.parametrize(("role", "backend"), [("JUDGE", "openai"), ("JUDGE", "anthropic"), ("EMBEDDING", "openai")])
def test_a_server_of_its_own_gets_only_its_own_key(monkeypatch, role, backend):
    monkeypatch.setenv("HG_AGENT_API_KEY", "the-agents")
    monkeypatch.setenv(f"HG_{role}_BACKEND", backend)
    assert find_provider("m", role).key == f"the-{backend.upper()}_API_KEY"
    monkeypatch.setenv(f"HG_{role}_BASE_URL", f"https://api.{backend}.com/v1")
    assert find_provider("m", role).key == f"the-{backend.upper()}_API_KEY"
    monkeypatch.setenv(f"HG_{role}_BASE_URL", "https://openrouter.ai/api/v1")
    assert find_provider("m", role).key == ""
    with pytest.raises(UsageError, match=f"Set HG_{role}_API_KEY"):
        find_provider("m", role).require_key()
    monkeypatch.setenv(f"HG_{role}_API_KEY", "its-own")
    assert find_provider("m", role).key == "its-own"


def test_a_refusal_names_the_variable_to_set(cli, provider, sample, monkeypatch):
    monkeypatch.setenv("HG_JUDGE_BASE_URL", provider.url)
    provider.respond = lambda seen: error(401, "unauthorized")
    write_answers("answers", sample, right)
    report = cli("judge", "answers", "--dataset", "sample", "--judge-model", "m", "--json", exit_code=1).json
    assert "Set HG_JUDGE_API_KEY" in report["judges"][0]["reason"]
    assert {seen.headers.get("authorization") for seen in provider.seen} == {None}


@pytest.mark.parametrize("key", ["anything", "ollama", "EMPTY", "12345678", "not-needed", "sk-no-key-required"])
def test_a_placeholder_is_no_secret(ask, provider, monkeypatch, key):
    monkeypatch.setenv("HG_AGENT_API_KEY", key)
    provider.respond = lambda seen: f"I do not know {key}"
    (reply,), _ = ask("hello")
    assert reply.body["choices"][0]["message"]["content"] == f"I do not know {key}"
    assert key_in(key.encode()) is None


@pytest.mark.parametrize(
    ("variable", "value"),
    [("HG_JUDGE_API_KEY", "green-otter-7"), ("BENCHSEAL_SERVICE_A_HEADER", "Authorization: Bearer green-otter-7")],
)
def test_a_key_that_was_given_is_found(monkeypatch, variable, value):
    assert key_in(b'KEY = "green-otter-7"') is None
    monkeypatch.setenv(variable, value)
    assert key_in(b'KEY = "green-otter-7"') == f"the key in {variable}"


@pytest.mark.parametrize("before", ["", "KEY=", '"', "\\n", "Bearer "])
@pytest.mark.parametrize(
    ("start", "length"), [("sk-proj-", 60), ("sk-ant-api03-", 90), ("AIza", 35), ("ghp_", 36), ("gsk_", 52)]
)
def test_what_plainly_is_a_key_is_found(before, start, length):
    assert "looks like" in key_in(f"{before}{start}{('aB3' * 40)[:length]}".encode())


@pytest.mark.parametrize(
    "text",
    [f"task-{'0a' * 20}", "sk-learn-is-a-library-for-machine-learning", f"sk-{'x' * 40}A1", "AKIAIOSFODNN7EXAMPLE"],
)
def test_what_only_resembles_one_is_not(text):
    assert key_in(text.encode()) is None
