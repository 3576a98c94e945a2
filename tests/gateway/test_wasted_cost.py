"""Replies that are billed but of no use."""

import pytest

from benchseal.gateway.ledger import Ledger
from benchseal.gateway.providers.tokens import tokens_in
from benchseal.gateway.record import Record, read_calls, usage_in
from support.provider import completion

BILL = {"prompt_tokens": 50, "completion_tokens": 10}
REQUEST = {"messages": [{"role": "user", "content": "hello"}], "max_tokens": 10}


@pytest.fixture
def prices(tmp_path):
    """The bill is for $0.06, and the request could cost $0.086."""
    path = tmp_path / "prices.yaml"
    path.write_text("m: {input: 1000, output: 1000}\n")
    return path


@pytest.mark.parametrize(
    "reply",
    [
        {"choices": [], "usage": BILL},
        {"error": {"code": 502, "message": "The model is down"}, "usage": BILL},
        (500, {"error": "failed", "usage": BILL}, {}),
    ],
)
def test_they_count_against_the_budget_and_stay_on_record(ask, provider, pauses, prices, tmp_path, reply):
    provider.respond, path = lambda seen: reply, tmp_path / "calls.jsonl"
    _, line = ask(REQUEST, budget=0.15, prices=prices, record=Record(path))
    assert "budget" in line.gateway.stop_reason
    assert (len(provider.seen), usage_in([path]).requests, Ledger.after(None, [path]).spent) == (
        2,
        2,
        pytest.approx(0.12),
    )
    assert line.gateway.usage == usage_in([path])


@pytest.mark.parametrize("reply", [{"choices": []}, completion("fine") | {"usage": None}])
def test_a_reply_that_states_no_usage_is_charged_its_most(ask, provider, pauses, prices, tmp_path, reply):
    provider.respond, path = lambda seen: reply, tmp_path / "calls.jsonl"
    _, line = ask(REQUEST, budget=0.1, prices=prices, record=Record(path))
    line.record.close()
    assert (len(provider.seen), Ledger.after(None, [path]).spent) == (
        1,
        pytest.approx((len(provider.seen[0].body) + 10) / 1000),
    )


def test_anthropics_usage_is_read_too():
    assert tokens_in({"usage": {"input_tokens": 5, "cache_read_input_tokens": 7, "output_tokens": 1}}).prompt == 12


def test_a_cost_that_was_stored_as_a_502_is_read_as_a_charge(tmp_path):
    (path := tmp_path / "calls.jsonl").write_text(
        '{"format":2,"sha256":"9b","route":"refused","phase":"answer","status":502,"problem":null,'
        '"usage":{"requests":1,"prompt_tokens":50,"cached_tokens":0,"completion_tokens":10,"cost_usd":0.06},'
        '"reply":{"assumed_usd":0.5},"request":{"base":null,"shared":0,"rest":"","encoding":"utf-8"}}\n'
    )
    assert [(call.route, call.was_forwarded) for call in read_calls(path)] == [("charge", False)]
    assert Ledger.after(None, [path]).spent == pytest.approx(0.56)


def test_resume_does_not_spend_them_again(cli, provider, prices):
    prices.write_text("m: {input: 0, output: 0, call: 0.004}\n")
    provider.respond = lambda seen: {"choices": [], "usage": BILL}
    run = ("run", "--harness", "fullcontext", "--model", "m", "--dataset", "sample", "--limit", 1, "--run-id", "r")
    for extra in ([], ["--resume"]):
        report = cli(*run, "--prices", prices, "--budget", 0.01, "--json", *extra, exit_code=1).json
        assert (len(provider.seen), report["usage"]["cost_usd"]) == (2, 0.008)
