"""The real SDKs and the real Codex, in the sandbox, against a stand-in. That proves the protocol, never quality."""

import json
from pathlib import Path

import pytest

from benchseal.base import locations
from benchseal.execution.harness.harness import load_harness
from support.harnesses import stored_answers
from support.provider import anthropic_message, response

EXAMPLES = locations.HARNESSES / "examples"
SMALL = ("--dataset", "sample", "--tasks", "conv-1", "--limit", "4", "--run-id", "r", "--json")
USAGE = {"input_tokens": 20_000, "output_tokens": 5, "total_tokens": 20_005}
SHELL = {"cmd": "whoami; cat conversation.md"}


def responses(call):
    """Has a tool called, and answers once its output is there."""

    def respond(seen):
        thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "thought"}
        return response(*(["found"] if seen.json["input"][-1].get("call_id") else [thought, call]), usage=USAGE)

    return respond


def function(name, arguments):
    return responses({"type": "function_call", "call_id": "c", "name": name, "arguments": json.dumps(arguments)})


def script(code):
    return responses({"type": "custom_tool_call", "call_id": "c", "name": "exec", "input": code})


def messages(query):
    def respond(seen):
        if len(seen.json["messages"]) > 1:
            return anthropic_message("found", usage=USAGE)
        thought = {"type": "thinking", "thinking": "", "signature": "thought"}
        call = {"type": "tool_use", "id": "t", "name": "search", "input": query}
        return anthropic_message(thought, call, stop_reason="tool_use", usage=USAGE)

    return respond


def test_each_example_loads_and_pins_its_packages():
    harnesses = [load_harness(str(folder)) for folder in sorted(EXAMPLES.iterdir())]
    assert [harness.name for harness in harnesses] == ["anthropic-sdk", "codex", "openai-agents"]
    assert all("==" in line for harness in harnesses for line in harness.requirements)
    assert all("@" in package[1:] for harness in harnesses for package in harness.npm)


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("name", "model", "outcome"),
    [
        ("openai-agents", "gpt-5.6", "replayed"),
        ("anthropic-sdk", "claude-haiku-4-5", "replayed"),
        ("codex", "gpt-5.5", "not replayable"),
        ("codex", "gpt-5.6-sol", "not replayable"),  # on this model, Codex runs its tools from a script
    ],
)
def test_an_example_uses_its_tool_and_its_bundle_is_replayed(
    cli, provider, bwrap, sample, monkeypatch, name, model, outcome
):
    turn = sample.keys[0].conversation.sessions[0].turns[0]
    provider.respond = {
        "gpt-5.6": function("search", {"query": turn.text}),
        "claude-haiku-4-5": messages({"query": turn.text}),
        "gpt-5.5": function("exec_command", SHELL),
        "gpt-5.6-sol": script(f"text((await tools.exec_command({json.dumps(SHELL)})).output)"),
    }[model]
    monkeypatch.setenv("HG_AGENT_BACKEND", "anthropic" if name == "anthropic-sdk" else "openai")
    report = cli("run", "--harness", EXAMPLES / name, "--model", model, "--strict", *SMALL).json
    assert stored_answers("runs/r") == dict.fromkeys("0123", "found")
    assert (report["usage"]["requests"], report["usage"]["prompt_tokens"]) == (8, 160_000)
    second_steps = [seen.body.decode() for seen in provider.seen if b'"thought"' in seen.body]
    assert len(second_steps) == 4
    assert all(turn.text[:20] in body and (name != "codex" or r"harness\n" in body) for body in second_steps)

    cli("pack", "r")
    replayed = cli("replay", Path("r.zip"), "--install", "--json", exit_code=None).json
    assert (replayed["outcome"], len(provider.seen)) == (outcome, 8)
    assert outcome == "replayed" or "requests vary" in replayed["reason"]
