import json
from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from hypothesis import given, settings
from hypothesis import strategies as st

from benchseal.gateway.calls import Call, OutageError, Reply
from benchseal.gateway.providers.prices import Prices
from benchseal.gateway.providers.provider import Provider, find_provider
from benchseal.gateway.providers.served_model import ServedModel
from benchseal.gateway.providers.tokens import Tokens
from benchseal.gateway.record import Record, read_calls, with_requests
from support.provider import completion


@pytest.fixture
def prices(tmp_path):
    path = tmp_path / "prices.yaml"
    path.write_text("m: {input: 1000, cached_input: 100, output: 2000}\n")
    return path


def test_prices_are_listed_overridden_or_unknown(ask, provider, prices):
    reply = completion("hi", prompt_tokens=1000)
    reply["usage"]["prompt_tokens_details"] = {"cached_tokens": 600}
    provider.respond = lambda seen: reply
    assert ask("x", model="gpt-4o-mini")[0][0].usage.cost_usd == pytest.approx(
        (400 * 0.15 + 600 * 0.075 + 2 * 0.6) / 1e6
    )
    assert ask("x", prices=prices)[0][0].usage.cost_usd == pytest.approx(0.4 + 0.06 + 0.004)
    assert ask("x")[0][0].usage.cost_usd is None


@pytest.mark.parametrize("prompt", [7, 20_000, 199_999, 200_000, 200_001, 272_001])
@pytest.mark.parametrize("model", ["gpt-5.6", "claude-sonnet-4-5", "gemini-2.5-pro"])
def test_remembered_rates_give_the_tables_own_price(model, prompt):
    usage = Usage(input_tokens=prompt, cache_read_tokens=prompt // 2, cache_write_tokens=2, output_tokens=30)
    cost = Prices().cost(ServedModel(Provider("openai", model)), Tokens(prompt, 30, prompt // 2, 2))
    assert cost == pytest.approx(float(calc_price(usage, model).total_price))


def test_a_reply_without_usage_has_no_known_cost(ask, provider, prices):
    provider.respond = lambda seen: {"choices": [{"message": {"content": "hi"}}], "usage": None}
    assert ask("x", prices=prices)[1].gateway.usage.cost_usd is None


def test_the_budget_holds_with_calls_in_flight_at_their_worst(ask, provider, prices):
    def dearest(seen):
        usage = {"prompt_tokens": len(seen.body), "completion_tokens": seen.json["max_tokens"]}
        return completion("hi") | {"usage": usage}

    provider.respond = dearest
    replies, line = ask(*map(str, range(32)), prices=prices, budget=30)
    assert len(provider.seen) == sum(not isinstance(reply, OutageError) for reply in replies) == 3
    assert 24 < line.gateway.usage.cost_usd <= 30
    assert "--budget" in line.failure


def test_identical_requests_share_a_reply_and_a_record_is_free(ask, provider, tmp_path):
    path = tmp_path / "calls.jsonl"
    first, _ = ask("same", "same", "other", record=Record(path))
    with path.open("ab") as file:
        file.write(b'{"format": 1, "sha2')
    again, _ = ask("other", "new", "same", record=Record(path))
    assert (again[0].body, again[2].body) == (first[2].body, first[0].body)
    assert len(provider.seen) == len(list(read_calls(path))) == 3


def test_a_shared_prefix_is_stored_once(ask, tmp_path):
    prompts = [f"{'é' * 25_000} {n}" for n in range(20)]
    ask(*prompts, record=Record(tmp_path / "calls.jsonl"))
    assert (tmp_path / "calls.jsonl").stat().st_size < 2 * len(prompts[0].encode())
    bodies = [json.loads(body) for _, body in with_requests(read_calls(tmp_path / "calls.jsonl"))]
    assert sorted(body["messages"][0]["content"] for body in bodies) == sorted(prompts)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(
    st.lists(st.lists(st.sampled_from([b"a" * 701, "\u20ac".encode() * 400, b"\xff" * 512]), max_size=6), max_size=8)
)
def test_every_recorded_body_comes_back_whole(tmp_path_factory, pieces):
    path, bodies = tmp_path_factory.mktemp("record") / "calls.jsonl", [b"".join(body) for body in pieces]
    for _ in range(2):  # as after a resume
        record = Record(path)
        for body in bodies:
            record.add(Call.of_bytes("route", body), Reply(200, {}), "answer")
    assert [body for _, body in with_requests(read_calls(path))] == bodies * 2


def test_a_key_alone_spends_nothing(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-openai")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-anthropic")
    assert find_provider(None) is None
    assert (find_provider("gpt-4o").key, find_provider("claude-haiku-4-5").key) == ("sk-openai", "sk-anthropic")


def test_a_judge_with_its_own_server_does_not_get_the_agents_key(provider, monkeypatch):
    assert find_provider("j", "JUDGE").key == find_provider("m").key
    monkeypatch.setenv("HG_JUDGE_BASE_URL", f"{provider.origin}/other")
    assert find_provider("j", "JUDGE").key == ""


def test_one_vendors_key_does_not_go_to_the_other(monkeypatch):
    monkeypatch.setenv("HG_AGENT_API_KEY", "sk-openai")
    assert [find_provider(model, "JUDGE").key for model in ("gpt-4o", "claude-haiku-4-5")] == ["sk-openai", ""]


@pytest.mark.parametrize(
    ("usage", "more", "cost"),
    [
        ({}, {}, 0.002),
        ({}, {"service_tier": "priority"}, 0.0035),
        ({"prompt_cache_hit_tokens": 1000}, {}, 0.0005),
        ({"cost": 0.1, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}}, {}, 2.1),
        ({"cost": 0.1, "is_byok": False, "cost_details": {"upstream_inference_cost": 2}}, {}, 0.1),
    ],
)
def test_all_that_a_reply_says_about_its_price_counts(ask, provider, usage, more, cost):
    provider.respond = lambda seen: completion("hi") | {"usage": {"prompt_tokens": 1000, **usage}, **more}
    assert ask("x", model="gpt-4.1")[0][0].usage.cost_usd == pytest.approx(cost)


def test_a_price_follows_the_time_of_day():
    prices, model = Prices(), ServedModel(Provider("openai", "deepseek-flash"))
    peak, quiet = (datetime(2026, 12, 30, hour, 5, tzinfo=UTC).timestamp() for hour in (7, 12))
    assert prices.cost(model, Tokens(1000, 10), peak) == pytest.approx(2 * prices.cost(model, Tokens(1000, 10), quiet))
