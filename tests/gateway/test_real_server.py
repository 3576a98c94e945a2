"""Opt-in: BENCHSEAL_TEST_SERVER is the base URL of a real local server, such as llama.cpp's `llama-server --jinja`."""

import os
from pathlib import Path

import pytest

from benchseal.gateway.record import read_calls
from support.harnesses import stored_answers

pytestmark = pytest.mark.heavy
HELLO = [{"role": "user", "content": "Say hello."}]


@pytest.fixture
def model(provider, monkeypatch):
    """It comes after the stand-in `provider`, whose address it replaces."""
    if not os.environ.get("BENCHSEAL_TEST_SERVER"):
        pytest.skip("needs BENCHSEAL_TEST_SERVER")
    monkeypatch.setenv("HG_AGENT_BASE_URL", os.environ["BENCHSEAL_TEST_SERVER"])
    return os.environ.get("BENCHSEAL_TEST_MODEL", "local")


@pytest.mark.parametrize("route", ["chat/completions", "responses", "messages"])
def test_loop_gets_answers(cli, model, monkeypatch, route):
    """llama.cpp answers to any model's name, and the name is what sends the kit to the Responses API."""
    model = "gpt-5.6" if route == "responses" else model
    monkeypatch.setenv("HG_AGENT_BACKEND", "anthropic" if route == "messages" else "openai")
    flags = ("--dataset", "sample", "--tasks", "conv-1", "--limit", 2, "--concurrency", 1, "--run-id", "r")
    report = cli("run", "--harness", "loop", "--model", model, *flags, "--json").json
    assert report["tasks"]["sample/conv-1"]["reason"] is None
    assert report["usage"]["completion_tokens"] > 0
    assert any(stored_answers("runs/r").values())
    asked = {call.route for path in Path("runs/r").rglob("calls.jsonl") for call in read_calls(path)}
    assert asked == {route.replace("messages", "chat/completions")}  # the gateway translates for that backend


def test_the_sdks_read_a_stream_on_each_route(through, model):
    def responses(client):
        with client.responses.stream(model=model, input="Say hello.", max_output_tokens=64) as stream:
            return stream.get_final_response().output_text

    def messages(client):
        with client.messages.stream(model=model, messages=HELLO, max_tokens=64) as stream:
            return stream.get_final_text()

    assert through(responses, model=model)
    assert through(messages, "Anthropic", model=model)


def test_a_conversation_that_does_not_fit_is_reported(cli, model, locomo):
    """For a server whose context is 8,192 tokens or less."""
    run = ("run", "--harness", "fullcontext", "--model", model, "--questions", "conv-26/0", "--json")
    report = cli(*run, exit_code=1).json
    assert report["run"]["call_problems"] in ({"too_long": 1}, {"truncated": 1})
