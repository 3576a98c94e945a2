"""Which key goes to which server."""

import pytest

from benchseal.errors import UsageError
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
