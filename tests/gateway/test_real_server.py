"""Opt-in: BENCHSEAL_TEST_SERVER is the base URL of a real local server, such as llama.cpp's `llama-server --jinja`."""

import os

import pytest

from support.harnesses import stored_answers

pytestmark = pytest.mark.heavy


@pytest.fixture
def model(monkeypatch):
    if not os.environ.get("BENCHSEAL_TEST_SERVER"):
        pytest.skip("needs BENCHSEAL_TEST_SERVER")
    monkeypatch.setenv("HG_AGENT_BASE_URL", os.environ["BENCHSEAL_TEST_SERVER"])
    return os.environ.get("BENCHSEAL_TEST_MODEL", "local")


def test_loop_gets_answers(cli, model):
    flags = ("--dataset", "sample", "--tasks", "conv-1", "--limit", 3, "--concurrency", 1, "--run-id", "r")
    report = cli("run", "--harness", "loop", "--model", model, *flags, "--json").json
    assert report["tasks"]["sample/conv-1"]["reason"] is None
    assert report["usage"]["completion_tokens"] > 0
    assert any(stored_answers("runs/r").values())


def test_a_conversation_that_does_not_fit_is_reported(cli, model, locomo):
    """For a server whose context is 8,192 tokens or less."""
    run = ("run", "--harness", "fullcontext", "--model", model, "--questions", "conv-26/0", "--json")
    report = cli(*run, exit_code=1).json
    assert report["run"]["call_problems"] in ({"too_long": 1}, {"truncated": 1})
