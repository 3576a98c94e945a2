import asyncio

import pytest

from benchseal.errors import UsageError
from benchseal.gateway.access import Access, Models
from benchseal.gateway.call_limits import CallLimits
from benchseal.gateway.calls import EMBEDDINGS, OutageError, inputs_to_embed
from benchseal.gateway.client import Client
from benchseal.gateway.gateway import Gateway
from benchseal.gateway.live import Live
from benchseal.gateway.record import Record
from benchseal.gateway.usage import Usage
from benchseal.reporting.figures import usage_line
from benchseal.spec import RunSpec
from support.provider import completion


@pytest.fixture
def embed(provider, tmp_path):
    """Each token costs a dollar, and no reply states its usage."""
    provider.respond = lambda seen: {"data": [{"embedding": [1.0]} for _ in inputs_to_embed(seen.json)]}
    (tmp_path / "prices.yaml").write_text("e: {input: 1000000}")

    async def send(*inputs, **flags):
        spec = RunSpec(embedding_model="e", prices=tmp_path / "prices.yaml", **flags)
        async with Gateway(Live(spec.part(CallLimits))) as gateway:
            client = Client(gateway, Access.of(spec.part(Models)), Record())
            for given in inputs:
                await client.ask(EMBEDDINGS, {"model": "e", "input": given})
            return gateway.usage

    return lambda *inputs, **flags: asyncio.run(send(*inputs, **flags))


def test_embeddings_with_no_usage_are_estimated_and_said_to_be(embed):
    usage = embed("x" * 40, ["x" * 20, "y" * 20], [[1, 2, 3]])
    assert usage == Usage(requests=3, prompt_tokens=23, estimated_tokens=23, cost_usd=23)
    assert "an estimate of 23 tokens" in usage_line(usage)


def test_the_budget_counts_the_most_that_they_could_have_cost(embed, provider):
    with pytest.raises(OutageError, match="budget"):
        embed("x" * 400, "y" * 400, budget=700)
    assert len(provider.seen) == 1


def test_a_local_model_is_free_only_once_it_is_declared_as_the_message_shows(ask, provider, tmp_path):
    spec = RunSpec(model="local:8b", budget=1)
    with pytest.raises(UsageError, match="costs nothing") as refusal:
        Live(spec.part(CallLimits)).check(Access.of(spec.part(Models)).chat)
    (tmp_path / "prices.yaml").write_text(str(refusal.value).rpartition("write: ")[2])
    provider.respond = lambda seen: completion("yes") | {"usage": None}
    (free,), _ = ask("q", model=spec.model, budget=1, prices=tmp_path / "prices.yaml")
    (unknown,), _ = ask("q", model=spec.model)
    assert (free.usage.cost_usd, unknown.usage.cost_usd) == (0, None)


def test_a_repeated_model_warns_and_the_last_is_used(cli, provider):
    small = ("run", "--harness", "fullcontext", "--dataset", "sample", "--tasks", "conv-1", "--limit", "1")
    assert "--model is repeated, and only b is used" in cli(*small, "--model", "a", "--model", "b").stderr
    assert {seen.json["model"] for seen in provider.seen} == {"b"}


def test_a_price_without_output_is_unknown_and_cannot_hold_a_budget(ask, provider, tmp_path, capsys):
    (prices := tmp_path / "prices.yaml").write_text("half-priced: {input: 1}")
    (reply,), _ = ask("q", model="half-priced", prices=prices)
    assert (reply.usage.completion_tokens > 0, reply.usage.cost_usd) == (True, None)
    assert "gives half-priced no `output`" in capsys.readouterr().err
    provider.seen.clear()
    (stopped,), _ = ask("another", model="half-priced", prices=prices, budget=1)
    assert "needs the `output` price" in str(stopped)
    assert not provider.seen
