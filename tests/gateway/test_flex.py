"""--service-tier flex."""

import pytest

from benchseal.gateway.call_limits import CallLimits
from benchseal.gateway.calls import CHAT, RESPONSES, Call
from benchseal.gateway.estimate import Estimator
from benchseal.gateway.proof import Proof
from benchseal.gateway.providers.provider import Provider
from support.provider import completion, error, response

NO_CAPACITY = error(429, "resource_unavailable", "Resource unavailable.", x_ratelimit_limit_tokens=30_000)
SHORT = {"messages": [{"role": "user", "content": "hello"}], "max_tokens": 1000}


@pytest.mark.parametrize("route", [CHAT, RESPONSES])
@pytest.mark.parametrize(
    ("model", "served_at", "is_asked", "share"),
    [("gpt-5-mini", "flex", True, 0.5), ("gpt-5-mini", "default", True, 1), ("gpt-4.1-mini", "default", False, 1)],
)
def test_it_is_asked_for_where_it_exists_and_priced_as_it_was_served(
    ask, provider, route, model, served_at, is_asked, share
):
    reply, request = (completion("hi"), "hello") if route == CHAT else (response("hi"), {"input": "hello"})
    provider.respond = lambda seen: reply
    (usual,), _ = ask(request, model=model, route=route)
    provider.respond = lambda seen: reply | {"service_tier": served_at}
    (flex,), _ = ask(request, model=model, route=route, service_tier="flex")
    assert [seen.json.get("service_tier") for seen in provider.seen] == [None, "flex" if is_asked else None]
    assert flex.usage.cost_usd == pytest.approx(share * usual.usage.cost_usd)


def test_the_budget_sets_aside_the_flex_price(ask):
    assert ask(SHORT, model="gpt-5-mini", budget=0.0015)[1].failure
    assert not ask(SHORT, model="gpt-5-mini", budget=0.0015, service_tier="flex")[1].failure


@pytest.mark.parametrize(("refusals", "is_served"), [(50, True), (500, False)])
def test_a_lack_of_capacity_is_waited_out_for_long(ask, provider, pauses, refusals, is_served):
    provider.respond = lambda seen: NO_CAPACITY if len(provider.seen) <= refusals else "fine"
    _, line = ask("hello", model="gpt-5-mini", service_tier="flex")
    assert line.failure is None if is_served else "Drop --service-tier" in line.gateway.stop_reason


def test_a_server_without_the_tier_stops_the_run(ask, provider):
    provider.respond = lambda seen: error(400, "invalid_request_error", "Invalid service_tier argument")
    _, line = ask("hello", service_tier="flex", proof=Proof(bundled=False))
    assert "Drop --service-tier" in line.gateway.stop_reason


def test_a_harness_cannot_choose_a_tier(ask, provider):
    (reply,), _ = ask(SHORT | {"service_tier": "priority"}, service_tier="flex")
    ask(SHORT | {"service_tier": "default"}, service_tier="flex")
    assert (reply.status, [seen.json["service_tier"] for seen in provider.seen]) == (403, ["flex"])


@pytest.mark.parametrize(("model", "share"), [("gpt-5-mini", 0.5), ("gpt-4.1-mini", 1)])
def test_an_estimate_knows_what_it_would_save(model, share):
    estimator = Estimator(CallLimits())
    estimator.count(Call.of_request(CHAT, SHORT), Provider("openai", model))
    assert estimator.flex.cost_usd == pytest.approx(share * estimator.usage.cost_usd)
