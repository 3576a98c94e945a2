"""The gateway as the unmodified `openai` SDK and plain HTTP see it."""

import base64
import http.client
import struct
import threading
from contextlib import suppress

import openai
import pytest

from benchseal.gateway.proof import Proof
from support.provider import DROP, completion, error

HELLO = [{"role": "user", "content": "hello"}]
TOOLS = [{"type": "function", "function": {"name": "find", "parameters": {"type": "object"}}}]
CALLED = {"id": "t", "type": "function", "function": {"name": "find", "arguments": '{"q": 1}'}}


def raw(method, path, body=None, **headers):
    def use(client):
        connection = http.client.HTTPConnection(client.base_url.host, client.base_url.port)
        connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
        response = connection.getresponse()
        return response.status, response.read()

    return use


def test_chat_with_tools_whole_and_streamed(through, provider):
    provider.respond = lambda seen: completion("so", finish_reason="tool_calls", tool_calls=[CALLED])

    def use(client):
        request = {"model": "m", "messages": HELLO, "tools": TOOLS}
        chunks = list(client.chat.completions.create(**request, stream=True, stream_options={"include_usage": True}))
        return client.chat.completions.create(**request), chunks

    whole, chunks = through(use)
    assert whole.choices[0].message.tool_calls[0].function.arguments == '{"q": 1}'
    assert (chunks[0].choices[0].delta.content, chunks[0].choices[0].delta.tool_calls[0].function.name) == (
        "so",
        "find",
    )
    assert (chunks[1].choices[0].finish_reason, chunks[2].usage.prompt_tokens) == ("tool_calls", 1000)
    assert len(provider.seen) == 1


def test_embeddings_and_model_listing(through, provider):
    packed = base64.b64encode(struct.pack("<2f", 0.5, 2)).decode()
    provider.respond = lambda seen: {"data": [{"index": 0, "embedding": packed}], "usage": {"prompt_tokens": 1}}
    assert through(lambda client: client.embeddings.create(model="e", input="x")).data[0].embedding == [0.5, 2]
    assert through(lambda client: [model.id for model in client.models.list()]) == ["m", "e"]


@pytest.mark.parametrize(
    "use",
    [
        lambda client: client.chat.completions.create(model="dearer", messages=HELLO),
        lambda client: client.chat.completions.create(model="e", messages=HELLO),
        lambda client: client.chat.completions.create(model="m", messages=HELLO, extra_body={"models": ["dearer"]}),
        lambda client: client.chat.completions.create(model="m", messages=HELLO, web_search_options={}),
        lambda client: client.chat.completions.create(model="m", messages=HELLO, tools=[{"type": "web_search"}]),
        lambda client: client.chat.completions.create(model="m", messages="hello"),
        lambda client: client.chat.completions.create(model="m", messages=HELLO, max_tokens=-1),
        lambda client: client.embeddings.create(model="m", input="x"),
        lambda client: client.responses.retrieve("resp_1"),
        lambda client: client.files.list(),
    ],
)
def test_other_models_routes_and_options_are_refused(through, provider, use):
    with pytest.raises(openai.APIStatusError) as refusal:
        through(use)
    assert (refusal.value.code, provider.seen) == ("not_allowed", [])


def test_the_sdk_does_not_multiply_retries(through, provider, pauses):
    provider.respond = lambda seen: error(500, "server_error")
    with pytest.raises(openai.InternalServerError) as outage:
        through(lambda client: client.chat.completions.create(model="m", messages=HELLO))
    assert (outage.value.response.headers["x-should-retry"], len(provider.seen)) == ("false", 12)


def test_a_service_gets_its_header_outside_and_is_recorded_without_it(through, provider, tmp_path):
    provider.respond = lambda seen: (207, {"echo": seen.headers["x-api-key"]}, {})
    for _ in range(2):
        reply = through(raw("POST", "/services/store/a%20b?q=1", b"data", X_API_Key="dummy", X_Own="kept"))
    assert reply == (207, b'{"echo": "[key]"}')
    assert [(seen.path, seen.body) for seen in provider.seen] == [("/api/a%20b?q=1", b"data")] * 2
    assert (provider.seen[0].headers["x-api-key"], provider.seen[0].headers["x-own"]) == ("store-secret", "kept")
    assert b"store-secret" not in (tmp_path / "calls").read_bytes()


@pytest.mark.parametrize(
    "path", ["/services/store/../v1", "/services/store/%2e%2e/v1", "/services/storeroom", "/services/x/"]
)
def test_nothing_beside_a_services_base_url_is_reached(through, provider, path):
    assert through(raw("GET", path))[0] in (403, 404)
    assert provider.seen == []


@pytest.mark.parametrize(("headers", "sent"), [({}, 1), ({"Idempotency_Key": "1"}, 2)])
def test_a_write_is_repeated_only_when_that_is_safe(through, provider, pauses, headers, sent):
    provider.respond = lambda seen: DROP if len(provider.seen) == 1 else {}
    status, _ = through(raw("POST", "/services/store/write", b"x", **headers))
    assert (status, len(provider.seen)) == (200 if sent == 2 else 503, sent)


@pytest.mark.parametrize(
    ("method", "failures", "status", "sent"), [("GET", 3, 200, 4), ("GET", 99, 500, 4), ("POST", 1, 500, 1)]
)
def test_a_stores_own_error_is_tried_a_few_times_where_that_is_safe(
    through, provider, pauses, method, failures, status, sent
):
    provider.respond = lambda seen: (500, b"{}", {}) if len(provider.seen) <= failures else {}
    assert (through(raw(method, "/services/store/search"))[0], len(provider.seen)) == (status, sent)


@pytest.mark.parametrize(("kind", "status"), [("image_url", 200), ("file", 403)])
def test_only_an_image_part_counts_as_an_inline_image(ask, provider, kind, status):
    part = {"type": kind, "image_url": {"url": "data:image/png;base64,AA=="}}
    (reply,), _ = ask({"messages": [{"role": "user", "content": [part]}]})
    assert (reply.status, len(provider.seen)) == (status, status == 200)


@pytest.mark.parametrize("method", ["POST", "GET"])
@pytest.mark.parametrize("status", [200, 400, 404, 409, 500, 501, 308, 401, 402, 403, 408, 429, 502, 503, 504, 522])
def test_only_a_stores_own_answer_reaches_the_harness(through, provider, pauses, method, status):
    provider.respond, clients = lambda seen: (status, b"{}", {}), []
    got, _ = through(raw(method, "/services/store/search"), clients=clients)
    if status in (200, 400, 404, 409, 500, 501):
        assert (got, clients[0].failure) == (status, None)
    else:
        assert (got, f"HTTP {status}" in clients[0].failure) == (503, True)
        assert method == "GET" or status in (429, 503) or len(provider.seen) == 1


def test_a_store_that_closes_a_connection_after_its_own_error_has_not_broken_down(through, provider, monkeypatch):
    answer = provider.RequestHandlerClass.do_POST

    def answer_once(handler):
        handler.close_connection = True
        if not hasattr(handler, "has_answered"):
            answer(handler)
            handler.has_answered, handler.close_connection = True, False

    monkeypatch.setattr(provider.RequestHandlerClass, "do_POST", answer_once)
    provider.respond, write = lambda seen: (500, b"{}", {}), raw("POST", "/services/store/write", b"x")
    assert through(lambda client: [write(client)[0] for _ in range(3)]) == [500] * 3


@pytest.mark.parametrize(("tries", "is_doubted"), [([1.1, 9], False), ([1.1], True), ([0.05], False)])
def test_a_harness_whose_own_time_out_loses_a_reply_is_not_scored_for_it(through, provider, tries, is_doubted):
    released, clients = threading.Event(), []
    provider.respond = lambda seen: "fine" if "hello" in seen.text or released.wait(30) else "never"

    def use(client):
        for seconds in tries:
            with suppress(openai.APITimeoutError):
                impatient = client.with_options(timeout=seconds, max_retries=0)
                impatient.chat.completions.create(model="m", messages=[{"role": "user", "content": "slow"}])
            client.models.list()  # by now the gateway has seen the connection close
            released.set()
        client.chat.completions.create(model="m", messages=HELLO)

    through(use, proof=Proof(bundled=False), clients=clients)
    assert "stopped waiting" in clients[0].failure if is_doubted else clients[0].failure is None
