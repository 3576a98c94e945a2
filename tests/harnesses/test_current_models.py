"""The bundled harnesses against stand-ins that refuse what today's models are documented to refuse."""

import json

import pytest
from kit_rig import says
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

from benchseal.errors import UsageError
from kit import llm
from support.harnesses import stored_answers
from support.provider import anthropic_message, error, response

REASONING = {"id": "rs_1", "type": "reasoning", "summary": [], "encrypted_content": "sealed"}
THINKING = {"type": "thinking", "thinking": "hm", "signature": "signed"}
ONE_QUESTION = ("--dataset", "sample", "--questions", "conv-1/0", "--run-id", "r")


def like_gpt_6(seen):
    if not seen.path.endswith("/responses"):
        return error(400, "invalid_request_error", "Function tools are not supported in /v1/chat/completions.")
    if len(seen.json["input"]) == 1:
        arguments = json.dumps({"query": "cat"})
        return response(REASONING, {"type": "function_call", "call_id": "c", "name": "search", "arguments": arguments})
    return response("Found it") if REASONING in seen.json["input"] else error(400, "invalid_request_error")


def like_claude_5(seen):
    messages = seen.json["messages"]
    if "temperature" in seen.json:
        return error(400, "invalid_request_error")
    if len(messages) == 1:
        use = {"type": "tool_use", "id": "c", "name": "search", "input": {"query": "cat"}}
        return anthropic_message(THINKING, use, stop_reason="tool_use")
    return (
        anthropic_message("Found it") if messages[1]["content"][0] == THINKING else error(400, "invalid_request_error")
    )


@pytest.mark.parametrize(
    ("model", "backend", "respond", "effort"),
    [("gpt-6", "openai", like_gpt_6, "reasoning"), ("claude-opus-5", "anthropic", like_claude_5, "output_config")],
)
def test_loop_uses_its_tools_and_sends_the_reasoning_back(cli, provider, monkeypatch, model, backend, respond, effort):
    monkeypatch.setenv("HG_AGENT_BACKEND", backend)
    provider.respond = respond
    report = cli("run", "--model", model, "--set", "reasoning_effort=low", *ONE_QUESTION, "--json").json
    assert list(stored_answers("runs/r").values()) == ["Found it"]
    assert [seen.json[effort] for seen in provider.seen] == [{"effort": "low"}] * 2
    assert "reasoning_effort=low" in report["signature"]
    assert report["usage"]["cached_tokens"] == 1200


@pytest.mark.parametrize("name", ["loop", "starter", "fullcontext"])
def test_temperature_and_effort_are_sent_only_when_they_are_set(rig, name):
    with rig.model(lambda _: says("so")):
        rig.run(name, ["Who?"])
        rig.run(name, ["Who?"], temperature=0, reasoning_effort="high")
    plain, chosen = rig.requests
    assert chosen == plain | {"temperature": 0, "reasoning_effort": "high"}
    assert not plain.keys() & {"temperature", "reasoning_effort"}


def test_a_memorys_own_temperature_is_not_the_readers(cli, provider, tmp_path):
    (memory := tmp_path / "mine.py").write_text(
        "settings = {'temperature': 0.7}\nclass M:\n  def retain(self, s): pass\n  def recall(self, q, k): return []"
    )
    flags = ("--harness", "memory", "--memory", memory, "--set", "reader=tools", "--set", "reader_temperature=0")
    cli("run", "--model", "m", *flags, *ONE_QUESTION)
    assert [seen.json["temperature"] for seen in provider.seen] == [0]


@pytest.mark.parametrize(
    "setting", [{"temperature": value} for value in ("hot", "nan", 3)] + [{"reasoning_effort": "x"}]
)
def test_a_wrong_value_is_refused_before_the_run(rig, setting):
    with pytest.raises(UsageError, match="must be"):
        rig.run("loop", **setting)


def test_the_kits_responses_request_has_only_fields_that_the_sdk_knows(rig, monkeypatch):
    cut_off = response(REASONING, "Half", status="incomplete", incomplete_details={"reason": "max_output_tokens"})
    call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": [{"type": "text", "text": "Go."}]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "found"},
    ]
    tool = {"type": "function", "function": {"name": "f", "parameters": {}}}
    with rig.model(lambda _: (200, cut_off)):
        monkeypatch.setenv("BENCHSEAL_MODEL", "gpt-5.6-sol")
        reply = llm.chat(messages, tools=[tool], max_tokens=20, response_format={"type": "json_object"})
    assert (reply.text, reply.problem) == ("Half", "cut_off")
    (request,) = rig.requests
    assert request.keys() <= ResponseCreateParamsNonStreaming.__annotations__.keys()
    assert request["tools"] == [{"type": "function", "name": "f", "parameters": {}, "strict": False}]
    assert [item.get("type") for item in request["input"]] == [None, "function_call", "function_call_output"]
