"""What the guarantees need: faults on purpose, the requests that came in, and an embedder that costs nothing."""

import asyncio
import base64
import struct

import pytest

from benchseal.gateway.access import Access, Models
from benchseal.gateway.call_limits import CallLimits
from benchseal.gateway.calls import CHAT, EMBEDDINGS
from benchseal.gateway.client import Client
from benchseal.gateway.estimate import Estimator
from benchseal.gateway.gateway import Gateway
from benchseal.gateway.injection import InjectedFault
from benchseal.gateway.live import Live
from benchseal.gateway.proof import Proof
from benchseal.gateway.record import Record, read_calls
from benchseal.gateway.services import ServiceRequest

HELLO = {"model": "m", "messages": [{"role": "user", "content": 'Zoë said "hi"'}]}


@pytest.fixture
def with_client(provider, tmp_path):
    async def go(use):
        async with Gateway(Live(CallLimits())) as gateway:
            access = Access.of(Models("m", embedding_model="hashed-words"))
            client = Client(gateway, access, Record(tmp_path / "calls"), proof=Proof(bundled=True))
            result = await use(client)
            await client.close()
            return result, client

    return lambda use: asyncio.run(go(use))


def embed(client, given, **more):
    return client.ask(EMBEDDINGS, {"model": "hashed-words", "input": given, **more})


@pytest.mark.parametrize(("kind", "status"), [("error", 424), ("empty", 200), ("malformed", 200)])
def test_an_injected_fault_is_never_sent_kept_or_held_against_the_provider(
    with_client, provider, tmp_path, kind, status
):
    fault = InjectedFault("chat", kind)

    async def use(client):
        client.fault, client.received = fault, []
        failed = [await client.ask(CHAT, HELLO) for _ in range(40)]
        assert (await embed(client, "spared")).problem is None
        assert client.proof.doubt(client.failed_calls, harness_failed=True) is None
        assert not (provider.seen or client.proof.has_served("chat"))
        client.fault = None
        return failed[-1], await client.ask(CHAT, HELLO)

    (failed, served), client = with_client(use)
    assert (failed.status, served.problem, fault.injected, len(provider.seen)) == (status, None, 40, 1)
    assert [call.was_forwarded for call in read_calls(tmp_path / "calls")] == [False] * 40 + [True] * 2
    assert [call.route for call in client.received[-3:]] == [CHAT, EMBEDDINGS, CHAT]
    assert 'Zoë said "hi"' in client.received[0].text()


def test_a_fault_can_let_the_first_calls_through_and_fails_even_one_that_is_on_record(with_client):
    async def use(client):
        client.fault = InjectedFault("embeddings", after=2)
        return [(await embed(client, "same")).status for _ in range(3)]

    assert with_client(use)[0] == [200, 200, 424]


def test_the_built_in_embedder_finds_shared_words_for_free(with_client, provider, tmp_path):
    async def use(client):
        texts = ["Where is the Lighthouse?", "the lighthouse is in Oban", "where is the cat", "", "?"]
        asked = (
            (texts, {}),
            ([[5, 6], [7]], {"dimensions": 8}),
            ([5, 6], {"dimensions": 8, "encoding_format": "base64"}),
        )
        return [
            [one["embedding"] for one in (await embed(client, given, **more)).body["data"]] for given, more in asked
        ]

    (vectors, of_tokens, (packed,)), client = with_client(use)
    own, near, far, *_ = (sum(map(float.__mul__, vectors[0], vector)) for vector in vectors)
    assert own == pytest.approx(1, abs=1e-4)
    assert near > far > 0
    assert all(len(vector) == 1536 and any(vector) for vector in vectors)
    assert struct.unpack("<8f", base64.b64decode(packed)) == pytest.approx(of_tokens[0])
    assert {call.origin.backend for call in read_calls(tmp_path / "calls")} == {"builtin"}
    assert (client.gateway.usage.cost_usd, provider.seen) == (0, [])


def test_a_dry_run_calls_no_store(provider):
    async def go():
        access = Access.of(Models(services={"store": provider.origin}))
        client = Client(Gateway(Estimator(CallLimits())), access, Record())
        return await client.relay(access.services[0], ServiceRequest("POST", "/add", {}, b"{}"))

    assert (asyncio.run(go()).status, provider.seen) == (200, [])
