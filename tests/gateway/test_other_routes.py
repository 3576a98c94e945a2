"""The Responses and Messages routes, with the unmodified SDKs as clients and a stand-in as the provider."""

import json
from pathlib import Path

import pytest

from benchseal.gateway.calls import CHAT, EMBEDDINGS, MESSAGES, RESPONSES, Call
from benchseal.gateway.proof import Proof
from benchseal.gateway.record import Record, read_calls
from benchseal.gateway.routes import CHAT_ROUTES
from benchseal.stored.requests import describe_request
from support.harnesses import write_harness
from support.provider import anthropic_message, error, response

HELLO = [{"role": "user", "content": "hello"}]
REASONING = {"id": "rs_1", "type": "reasoning", "summary": [], "encrypted_content": "sealed"}
FUNCTION_CALL = {"id": "fc_1", "type": "function_call", "call_id": "c", "name": "find", "arguments": '{"q": 1}'}
THINKING = {"type": "thinking", "thinking": "hm", "signature": "signed"}
TOOL_USE = {"type": "tool_use", "id": "t", "name": "find", "input": {"q": 1}}
REPLY = {RESPONSES: response, MESSAGES: anthropic_message}
both = pytest.mark.parametrize("route", [RESPONSES, MESSAGES])


def asking(route, question="hello", context=None):
    if route == RESPONSES:
        return {"instructions": context, "input": question}
    return {"system": context, "messages": [{"role": "user", "content": question}]}


def test_responses_whole_and_streamed(through, provider):
    provider.respond = lambda seen: response(REASONING, "so", FUNCTION_CALL)
    request = {"model": "gpt-6", "input": "hello", "tools": [{"type": "function", "name": "find"}], "temperature": 0}

    def use(client):
        with client.responses.stream(**request) as stream:
            deltas = [event.snapshot for event in stream if event.type.endswith(".delta")]
            return client.responses.create(**request), stream.get_final_response(), deltas

    whole, streamed, deltas = through(use, model="gpt-6")
    assert deltas == ["so", '{"q": 1}']
    for reply in (whole, streamed):
        assert (reply.output[0].encrypted_content, reply.output_text, reply.output[2].name) == ("sealed", "so", "find")
    (seen,) = provider.seen
    assert (seen.path, seen.json["store"]) == ("/v1/responses", False)
    assert seen.json["include"] == ["reasoning.encrypted_content"]
    assert not seen.json.keys() & {"stream", "temperature"}


def test_messages_whole_and_streamed(through, provider):
    provider.respond = lambda seen: anthropic_message(THINKING, "so", TOOL_USE, stop_reason="tool_use")
    request = {"model": "m", "max_tokens": 9, "messages": HELLO, "tools": [{"name": "find", "input_schema": {}}]}

    def use(client):
        with client.messages.stream(**request) as stream:
            return client.messages.create(**request), stream.get_final_message(), client.default_headers

    whole, streamed, headers = through(use, "Anthropic")
    for reply in (whole, streamed):
        blocks = [block.model_dump(exclude_none=True) for block in reply.content]
        assert blocks == [THINKING, {"type": "text", "text": "so"}, TOOL_USE]
        assert (reply.stop_reason, reply.usage.output_tokens) == ("tool_use", 2)
    (seen,) = provider.seen
    assert (seen.path, seen.json) == ("/v1/messages", request)
    assert seen.headers["anthropic-version"] == headers["anthropic-version"]


def test_anthropics_tool_runner_does_without_a_thread(through, provider):
    provider.respond = lambda seen: anthropic_message("so")

    def use(client):
        return client.beta.messages.tool_runner(model="m", max_tokens=9, messages=HELLO, tools=[]).until_done()

    assert through(use, "Anthropic").content[0].text == "so"
    assert ["thread" in seen.json for seen in provider.seen] == [False]


def test_the_mock_backend_replies_in_each_sdks_shape(through, monkeypatch):
    monkeypatch.setenv("HG_AGENT_BACKEND", "mock")
    for reply in (
        through(lambda client: client.responses.create(model="m", input="x")),
        through(lambda client: client.messages.create(model="m", max_tokens=9, messages=HELLO), "Anthropic"),
    ):
        assert "mock reply" in type(reply).model_validate(reply.to_dict()).to_json()


@pytest.mark.parametrize(
    ("route", "fields", "named"),
    [
        (RESPONSES, {"store": True}, "store"),
        (RESPONSES, {"previous_response_id": "resp_1"}, "previous_response_id"),
        (RESPONSES, {"conversation": "conv_1"}, "conversation"),
        (RESPONSES, {"background": True}, "background"),
        (RESPONSES, {"prompt": {"id": "pmpt_1"}}, "prompt"),
        (RESPONSES, {"truncation": "auto"}, "truncation"),
        (RESPONSES, {"reasoning": {"mode": "pro"}}, "mode"),
        (RESPONSES, {"new_next_year": 1}, "new_next_year"),
        (RESPONSES, {"tools": [{"type": "web_search"}]}, "web_search"),
        (RESPONSES, {"tools": [{"type": "tool_search"}]}, "tool_search"),
        (RESPONSES, {"tools": [{"type": "shell", "environment": {"type": "container_auto"}}]}, "container_auto"),
        (RESPONSES, {"input": [{"type": "additional_tools", "tools": [{"type": "mcp"}]}]}, "mcp"),
        (RESPONSES, {"input": [{"id": "msg_1"}]}, "item_reference"),
        (RESPONSES, {"input": [{"role": "user", "content": [{"type": "input_file"}]}]}, "input_file"),
        (
            RESPONSES,
            {"input": [{"type": "function_call_output", "output": [{"type": "input_image", "file_id": "f"}]}]},
            "an image that is not inline",
        ),
        (MESSAGES, {"container": "c"}, "container"),
        (MESSAGES, {"mcp_servers": [{}]}, "mcp_servers"),
        (MESSAGES, {"speed": "fast"}, "speed"),
        (MESSAGES, {"cache_control": {"type": "ephemeral", "ttl": "1h"}}, "ttl"),
        (MESSAGES, {"tools": [{"type": "web_fetch_20260318"}]}, "web_fetch_20260318"),
        (MESSAGES, {"messages": [{"content": [{"type": "image", "source": {"type": "url"}}]}]}, "url"),
    ],
)
def test_what_runs_or_is_kept_at_the_provider_is_refused(ask, provider, route, fields, named):
    (reply,), _ = ask(asking(route) | fields, route=route)
    assert (reply.status, provider.seen) == (403, [])
    assert reply.body["error"]["message"].startswith(f"'{named}' is not allowed")


def test_tools_that_the_harness_runs_pass_and_stored_reasoning_is_not_asked_for(ask, provider):
    provider.respond = lambda seen: response("so")
    tools = [{"type": "namespace", "tools": [{"type": "custom"}]}, {"type": "tool_search", "execution": "client"}]
    history = [*HELLO, REASONING, FUNCTION_CALL, {"type": "function_call_output", "call_id": "c", "output": "found"}]
    ask({"tools": tools, "input": [*history, {"type": "reasoning", "id": "rs_2", "summary": []}]}, route=RESPONSES)
    assert (provider.seen[0].json["tools"], provider.seen[0].json["input"]) == (tools, history)
    assert '[function_call_output]\n{"output": "found"}' in describe_request(RESPONSES, provider.seen[0].body)


@both
def test_a_call_is_retried_priced_capped_recorded_and_not_made_again(ask, provider, pauses, tmp_path, route):
    (prices := tmp_path / "prices.yaml").write_text("m: {input: 10, cached_input: 1, output: 100}")
    provider.respond = lambda seen: error(529, "overloaded") if len(provider.seen) == 1 else REPLY[route]("so")
    for _ in range(2):
        _, client = ask(asking(route), route=route, record=Record(tmp_path / "calls"), prices=prices, budget=1)
        client.record.close()
    (call,) = read_calls(tmp_path / "calls")
    assert (call.format, call.usage.prompt_tokens, call.usage.cached_tokens) == (3, 1000, 600)
    assert call.usage.cost_usd == pytest.approx((400 * 10 + 600 * 1 + 2 * 100) / 1e6)
    assert [seen.json[CHAT_ROUTES[route].output_limit] for seen in provider.seen] == [4096] * 2


@both
def test_a_provider_without_the_route_stops_the_run(ask, provider, route):
    provider.respond = lambda seen: (404, b"Not Found", {})
    _, client = ask(asking(route), route=route)
    assert f"does not serve /v1/{route}" in client.gateway.stop_reason


@pytest.mark.parametrize(
    ("route", "body", "problem"),
    [
        (
            RESPONSES,
            response(REASONING, status="incomplete", incomplete_details={"reason": "max_output_tokens"}),
            "cut_off",
        ),
        (RESPONSES, response(status="incomplete", incomplete_details={"reason": "content_filter"}), "filtered"),
        (RESPONSES, response(REASONING), "empty"),
        (RESPONSES, response("so", status="queued"), None),
        (RESPONSES, response(status="failed", error={"code": "server_error"}), None),
        (RESPONSES, anthropic_message("so"), None),
        (MESSAGES, anthropic_message(THINKING, stop_reason="max_tokens"), "cut_off"),
        (MESSAGES, anthropic_message(stop_reason="refusal"), "filtered"),
        (MESSAGES, anthropic_message(THINKING), "empty"),
        (MESSAGES, anthropic_message("so", stop_reason="pause_turn"), None),
        (MESSAGES, anthropic_message(content="so"), None),
    ],
)
def test_a_useless_reply_is_measured_only_if_it_is_recognised_and_others_were_served(
    ask, provider, pauses, route, body, problem
):
    provider.respond, proof = lambda seen: body, Proof(bundled=False)
    (reply,), client = ask(asking(route), route=route, proof=proof, retries=1)
    if problem is None:
        assert "failed 2 times" in client.failure
        return
    assert reply.problem == problem
    assert "No call gave a usable reply" in proof.doubt(client.failed_calls, harness_failed=False)
    provider.respond = lambda seen: "served on another route"
    ask("hello", proof=proof)
    assert proof.doubt(client.failed_calls, harness_failed=False) is None


@pytest.mark.parametrize(
    ("route", "model", "backend", "marker"),
    [
        (RESPONSES, "gpt-5.6", "openai", "prompt_cache_breakpoint"),
        (MESSAGES, "claude-opus-5", "anthropic", "cache_control"),
    ],
)
def test_a_shared_beginning_is_marked_and_sent_once_before_the_rest(
    ask, provider, monkeypatch, route, model, backend, marker
):
    monkeypatch.setenv("HG_AGENT_BACKEND", backend)
    provider.respond, context = lambda seen: REPLY[route]("so"), "a shared line\n" * 600
    ask(*(asking(route, question, context) for question in ("who?", "why?", "when?")), route=route, model=model)
    first, *others = provider.seen
    assert [other.started > first.ended for other in others] == [True] * 2
    for seen in provider.seen:
        (part,) = CHAT_ROUTES[route].prompt(seen.json)[0]["content"]
        assert (part["type"], part["text"], marker in part) == (CHAT_ROUTES[route].text_part, context, True)


ASKS_ON_BOTH_ROUTES = """
from kit.connection import post
def ask(route, **request):
    return json.loads(post(route, json.dumps({"model": os.environ["BENCHSEAL_MODEL"], **request}).encode())[1])
question = QUESTIONS[0]["question"]
first = ask("/responses", instructions="Be brief.", input=question)["output"][0]["content"][0]["text"]
second = ask("/messages", max_tokens=9, system=first, messages=[{"role": "user", "content": question}])
save({0: second["content"][0]["text"]})
"""


def test_a_run_on_both_routes_is_priced_resumed_shown_and_replayed(cli, provider):
    harness = write_harness("h", ASKS_ON_BOTH_ROUTES)
    run = ("run", "--harness", harness, "--model", "m", "--dataset", "sample", "--questions", "conv-1/0")
    assert "2 calls" in cli(*run, "--dry-run").stdout
    first = response("First", instructions="Be brief.")
    provider.respond = lambda seen: first if seen.path.endswith(RESPONSES) else (404, b"Not Found", {})
    assert "does not serve /v1/messages" in " ".join(cli(*run, "--run-id", "r", exit_code=1).output.split())
    provider.respond = lambda seen: anthropic_message("Second")
    cli(*run, "--run-id", "r", "--resume")
    assert [seen.path for seen in provider.seen] == ["/v1/responses", "/v1/messages", "/v1/messages"]
    calls = cli("show", "r", "conv-1/0", "--json").json["calls"]
    assert [call["reply"] for call in calls] == ["First", "Second"]
    assert "[developer]\nBe brief." in calls[0]["request"]
    assert next(Path("runs").rglob("calls.jsonl")).read_text().count("Be brief.") == 1
    cli("pack", "r", "--output", "r.zip")
    replayed = cli("replay", "r.zip", "--json").json
    assert (replayed["level"], replayed["calls_replayed"], len(provider.seen)) == ("replayed", 2, 3)


@pytest.mark.parametrize("route", [CHAT, EMBEDDINGS])
def test_the_older_routes_keep_their_order_of_fields_and_so_their_hashes(route):
    body = Call.of_request(route, {"system": 1, "input": 1, "dimensions": 1, "messages": [], "model": "m"}).body
    assert list(json.loads(body)) == ["model", "messages", "dimensions", "input", "system"]
