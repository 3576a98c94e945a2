import json
import threading

import pytest

from benchseal.gateway.providers.provider import Provider
from support.provider import completion, error

STORY, OTHER_STORY = ("".join(f"{name} line {n}: é\n" for n in range(600)) for name in ("one", "two"))
CLAUDE_REPLY = {
    "id": "msg",
    "content": [{"type": "text", "text": "hi"}],
    "stop_reason": "end_turn",
    "usage": {
        "input_tokens": 10,
        "cache_read_input_tokens": 3000,
        "cache_creation_input_tokens": 500,
        "output_tokens": 5,
    },
}


@pytest.fixture
def vendor(monkeypatch):
    """Have the stand-in taken for a vendor's own server."""
    return lambda name: monkeypatch.setattr(Provider, "vendor", name)


@pytest.fixture
def anthropic(provider, monkeypatch):
    monkeypatch.setenv("HG_AGENT_BACKEND", "anthropic")
    provider.respond = lambda seen: CLAUDE_REPLY
    return provider


def test_one_leader_for_each_prefix_and_then_all_together(ask, provider):
    leaders, followers = threading.Barrier(2, timeout=30), threading.Barrier(8, timeout=30)
    provider.respond = lambda seen: str((leaders if seen in provider.seen[:2] else followers).wait())
    replies, _ = ask(*(f"{detail}Question {n}?" for detail in (STORY, OTHER_STORY) for n in range(5)))
    assert [reply.status for reply in replies] == [200] * 10
    for name in ("one line", "two line"):
        leader, *rest = (seen for seen in provider.seen if name in seen.text)
        assert all(seen.started > leader.ended for seen in rest)


def test_short_or_unlike_prompts_do_not_wait(ask, provider):
    together = threading.Barrier(4, timeout=30)
    provider.respond = lambda seen: str(together.wait())
    replies, _ = ask("short 1", "short 2", STORY, OTHER_STORY, retries=0)
    assert [reply.status for reply in replies] == [200] * 4


def test_a_refused_leader_frees_its_followers(ask, provider):
    provider.respond = lambda seen: error(400, "content_filter") if len(provider.seen) == 1 else "fine"
    replies, _ = ask(*(f"{STORY}{n}" for n in range(3)))
    assert [reply.status for reply in replies] == [400, 200, 200]


def test_an_unknown_server_gets_the_request_as_it_is(ask, provider):
    request = {"messages": [{"role": "user", "content": STORY}], "temperature": 0, "max_tokens": 5}
    ask(request)
    assert provider.seen[0].json == {"model": "m", **request}


def test_older_openai_models_get_a_cache_key_and_no_breakpoint(ask, provider, vendor):
    vendor("openai")
    ask(f"{STORY}a", f"{STORY}b", OTHER_STORY, "short", model="gpt-4.1-mini")
    keys = [seen.json.get("prompt_cache_key") for seen in provider.seen]
    assert sorted(map(keys.count, set(keys))) == [1, 1, 2]
    assert None in keys
    assert not any(b"breakpoint" in seen.body or b"prompt_cache_options" in seen.body for seen in provider.seen)


def test_newer_openai_models_get_one_stable_breakpoint(ask, provider, vendor):
    vendor("openai")
    questions = ["When was it?", "When is it?", "Who?"]
    ask(*(STORY + question for question in questions), OTHER_STORY, model="gpt-5.6")
    marked = {"type": "text", "text": STORY, "prompt_cache_breakpoint": {"mode": "explicit"}}
    contents = [seen.json["messages"][0]["content"] for seen in provider.seen]
    assert all([marked, {"type": "text", "text": question}] in contents for question in questions)
    assert OTHER_STORY in contents, "a one-off prompt must not pay for a cache write"
    assert all(seen.json["prompt_cache_options"] == {"mode": "explicit"} for seen in provider.seen)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("o3", {"max_completion_tokens": 9}),
        ("gpt-5-mini", {"max_completion_tokens": 9}),
        ("gpt-35-turbo", {"max_tokens": 9, "temperature": 0}),
        ("llama3", {"max_tokens": 9, "temperature": 0}),
    ],
)
def test_options_suit_the_model(ask, provider, model, expected):
    ask({"messages": [], "max_completion_tokens": 9, "temperature": 0}, model=model)
    assert provider.seen[0].json == {"model": model, "messages": [], **expected}


def test_azure_gets_its_header_and_keeps_its_query(ask, provider, monkeypatch):
    monkeypatch.setenv("HG_AGENT_BASE_URL", f"{provider.origin}/openai/deployments/d?api-version=1")
    ask("hello")
    assert provider.seen[0].path == "/openai/deployments/d/chat/completions?api-version=1"
    assert "api-key" in provider.seen[0].headers
    assert "authorization" not in provider.seen[0].headers


def test_openrouter_may_not_shorten_prompts_and_states_the_cost(ask, provider, vendor):
    vendor("openrouter")
    provider.respond = lambda seen: completion("hi") | {"usage": {"prompt_tokens": 5, "cost": 0.25}}
    (reply,), _ = ask("hello")
    assert provider.seen[0].json["plugins"] == [{"id": "context-compression", "enabled": False}]
    assert reply.usage.cost_usd == 0.25


def test_anthropic_caches_the_shared_prefix_and_its_tokens_are_added_up(ask, anthropic):
    (reply, *_), _ = ask(*(f"{STORY}Question {n}?" for n in range(3)), model="claude-sonnet-4-5")
    leader, *rest = anthropic.seen
    assert all(seen.started > leader.ended for seen in rest)
    for seen in anthropic.seen:
        assert (seen.path, seen.headers["anthropic-version"]) == ("/v1/messages", "2023-06-01")
        assert seen.json["messages"][0]["content"][0] == {
            "type": "text",
            "text": STORY,
            "cache_control": {"type": "ephemeral"},
        }
    assert (reply.usage.prompt_tokens, reply.usage.cached_tokens) == (3510, 3000)
    assert reply.usage.cost_usd == pytest.approx((10 * 3 + 3000 * 0.3 + 500 * 3.75 + 5 * 15) / 1e6)


def test_a_chat_request_cannot_buy_anthropic_s_dearer_hour_of_caching(ask, anthropic):
    hour = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
    messages = [{"role": "user", "content": [{"type": "text", "text": "hello", **hour}]}]
    ask({"messages": messages, **hour}, model="claude-sonnet-4-5")
    sent = anthropic.seen[0].json
    assert sent["cache_control"] == sent["messages"][0]["content"][0]["cache_control"] == {"type": "ephemeral"}


def test_anthropic_tools_go_both_ways(ask, anthropic):
    use = {"type": "tool_use", "id": "t2", "name": "find", "input": {"q": "b"}}
    anthropic.respond = lambda seen: CLAUDE_REPLY | {"content": [use], "stop_reason": "tool_use"}
    called = {"id": "t1", "type": "function", "function": {"name": "find", "arguments": '{"q": "a"}'}}
    request = {
        "temperature": 0,
        "tool_choice": "required",
        "tools": [{"type": "function", "function": {"name": "find", "parameters": {"type": "object"}}}],
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Go."},
            {"role": "assistant", "content": None, "tool_calls": [called]},
            {"role": "tool", "tool_call_id": "t1", "content": "found"},
        ],
    }
    (reply,), _ = ask(request)
    assert anthropic.seen[0].json == {
        "model": "m",
        "max_tokens": 4096,
        "temperature": 0,
        "system": [{"type": "text", "text": "Be brief."}],
        "tools": [{"name": "find", "description": "", "input_schema": {"type": "object"}}],
        "tool_choice": {"type": "any"},
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "Go."}]},
            {"role": "assistant", "content": [{"type": "tool_use", "id": "t1", "name": "find", "input": {"q": "a"}}]},
            {
                "role": "user",
                "content": [
                    {"type": "tool_result", "tool_use_id": "t1", "content": [{"type": "text", "text": "found"}]}
                ],
            },
        ],
    }
    choice = reply.body["choices"][0]
    assert choice["finish_reason"] == "tool_calls"
    assert json.loads(choice["message"]["tool_calls"][0]["function"]["arguments"]) == {"q": "b"}


@pytest.mark.parametrize("model", ["openai/gpt-5.6-sol", "azure/gpt-5.6-sol:floor", "our-deployment"])
def test_a_models_habits_and_price_do_not_depend_on_its_name_at_the_server(ask, provider, model):
    def respond(seen):
        if "temperature" in seen.json:
            return error(400, "unsupported_value", "Unsupported value: 'temperature' does not support 0.")
        return completion("hi", 3000) | {"model": "gpt-5.6-sol"}

    provider.respond = respond
    requests = [{"messages": [{"role": "user", "content": f"{STORY}{n}"}], "temperature": 0} for n in range(6)]
    replies, _ = ask(*requests, model=model)
    assert sum(b"prompt_cache_breakpoint" in seen.body for seen in provider.seen) >= 5
    (plain,), _ = ask("hello", model="gpt-5.6-sol")
    assert {reply.usage.cost_usd for reply in replies} == {plain.usage.cost_usd} != {None}
