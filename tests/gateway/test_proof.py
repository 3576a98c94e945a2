"""Which failed calls count against a harness, and what a resume makes of the others."""

import asyncio
import json
from pathlib import Path

import pytest

from benchseal.gateway.access import Access, Models
from benchseal.gateway.call_limits import CallLimits
from benchseal.gateway.calls import CHAT, EMBEDDINGS, Call, OutageError, Reply
from benchseal.gateway.client import Client
from benchseal.gateway.gateway import Gateway
from benchseal.gateway.live import Live
from benchseal.gateway.proof import FailedCalls, Proof
from benchseal.gateway.record import Record
from benchseal.spec import RunSpec
from support.faults import MALFORMED_CALL, NEVER_MEASURED, OF_ONE_QUESTION, TOKENS_PER_MINUTE
from support.harnesses import write_harness
from support.provider import completion, error

RUN = ("run", "--harness", "fullcontext", "--dataset", "sample", "--model", "m", "--limit", 2, "--run-id", "r")
SERVED, EMPTY = Reply(200, completion("yes")), Reply(200, completion(""), problem="empty")
TOO_LONG = Reply.error(400, "context_length_exceeded", "no", "too_long")


@pytest.mark.parametrize("name", NEVER_MEASURED)
def test_a_providers_fault_stops_the_run_and_says_what_to_change(ask, provider, pauses, name):
    fault, words = NEVER_MEASURED[name]
    provider.respond = lambda seen: fault
    replies, line = ask("one", "two", concurrency=1, proof=Proof(bundled=False))
    assert all(isinstance(reply, OutageError) for reply in replies)
    assert words in line.gateway.stop_reason
    assert len(provider.seen) < 25
    assert sum(pauses) < 12


@pytest.mark.parametrize("bundled", [False, True])
@pytest.mark.parametrize("problem", OF_ONE_QUESTION)
def test_a_failed_call_is_measured_only_once_another_is_served(ask, provider, pauses, problem, bundled):
    provider.respond = lambda seen: OF_ONE_QUESTION[problem] if "bad" in seen.text else "fine"
    proof = Proof(bundled)
    (reply,), line = ask("bad", proof=proof)
    assert (reply.problem, line.failure) == (problem, None)
    assert proof.doubt(line.failed_calls, harness_failed=False)
    ask("good", proof=proof)
    assert bool(proof.doubt(line.failed_calls, harness_failed=True)) == (bundled and problem == "rejected")


@pytest.mark.parametrize("name", ["insufficient_quota", "my account", "--enable-it", "max_tokens_"])
def test_a_harness_gets_no_other_try_by_having_its_own_words_quoted(ask, provider, name):
    provider.respond = lambda seen: error(400, "invalid_request_error", f"Unrecognized request argument: {name}")
    (reply,), line = ask({"messages": [], name: 1}, proof=Proof(bundled=False))
    assert (reply.problem, line.failure) == ("rejected", None)


def test_embeddings_prove_nothing_about_the_chat_model():
    proof, attempt = Proof(bundled=False), FailedCalls()
    proof.add(EMBEDDINGS, Reply(200, {"data": [{"embedding": [1.0]}]}), attempt)
    assert proof.doubt(attempt, harness_failed=True) is None
    proof.add(CHAT, TOO_LONG, attempt)
    assert "larger context" in proof.doubt(attempt, harness_failed=False)


def test_a_run_stops_early_and_each_resume_goes_further():
    def calls_until_stop(proof, reply, each_attempt):
        attempts = [FailedCalls() for _ in range(5)]
        for number in range(5 * each_attempt):
            proof.add(CHAT, reply, attempts[number // each_attempt])
            if proof.reason_to_stop("chat"):
                return number + 1
        return None

    proof = Proof(bundled=True)
    assert calls_until_stop(proof, EMPTY, 200) == 32
    proof.resume()
    assert calls_until_stop(proof, EMPTY, 200) == 96
    proof.add(CHAT, SERVED, FailedCalls())
    assert calls_until_stop(proof, EMPTY, 200) is None
    assert calls_until_stop(Proof(bundled=True), TOO_LONG, 200) == 401  # shorter conversations may fit


def test_a_later_attempt_gives_the_proof_for_an_earlier_one(cli, provider):
    provider.respond = lambda seen: OF_ONE_QUESTION["too_long"] if len(provider.seen) <= 2 else "fits"
    report = cli(*RUN, "--jobs", 1, "--json").json
    assert (report["complete"], report["run"]["call_problems"]) == (True, {"too_long": 2})


def test_a_mended_run_replays_and_keeps_what_its_failed_calls_cost(cli, provider, bwrap):
    provider.respond = lambda seen: completion("")
    cli(*RUN, exit_code=1)
    provider.respond = lambda seen: MALFORMED_CALL if seen.body == provider.seen[0].body else "mended"
    report = cli(*RUN, "--resume", "--json").json
    assert report["run"]["call_problems"] == {"malformed": 1}
    assert report["usage"]["requests"] >= 7
    cli("pack", "runs/r", "--output", "r.zip")
    assert cli("replay", "r.zip", "--json").json["outcome"] == "replayed"


@pytest.mark.parametrize(
    "stored",
    [
        Reply(200, {"choices": [{"finish_reason": "stop"}]}),
        Reply.error(400, "invalid_request_error", "<html>Bad Request</html>", "rejected"),
        Reply.error(400, "context_length_exceeded", TOKENS_PER_MINUTE, "too_long"),
    ],
)
def test_resume_mends_a_zero_that_the_first_release_stored(cli, provider, stored):
    cli(*RUN)
    calls = Path("runs/r/attempts/conv-1/1/calls.jsonl")
    record = Record(calls)
    record.add(Call.of_request(CHAT, {"model": "m", "messages": []}), stored, "answer")
    record.close()
    other = Path("runs/r/attempts/conv-2/1/attempt.json").read_bytes()
    assert cli(*RUN, "--resume", "--json").json["run"]["call_problems"] == {}
    assert json.loads(calls.read_bytes().splitlines()[-1])["problem"] == "superseded"
    assert Path("runs/r/attempts/conv-2/1/attempt.json").read_bytes() == other


def test_a_harness_that_gives_up_on_a_failing_provider_is_unmeasured(cli, provider, bwrap):
    code = """
    import threading
    from kit.llm import ask
    call = threading.Thread(target=ask, args=["hello"], daemon=True)
    call.start(); call.join(0.5); save({})"""
    provider.respond = lambda seen: error(503, "busy", retry_after=60)
    report = cli(*RUN, "--harness", write_harness("h", code), "--tasks", "conv-1", "--json", exit_code=1).json
    assert "stopped waiting" in report["tasks"]["sample/conv-1"]["reason"]


@pytest.mark.parametrize(("serving", "is_doubted"), [("reader", True), ("extractor", False)])
def test_giving_up_on_the_memory_model_is_measured_only_once_that_model_has_served(provider, serving, is_doubted):
    spec, proof = RunSpec(model="reader", memory_model="extractor"), Proof(bundled=False)
    provider.respond = lambda seen: error(503, "busy", retry_after=60) if "slow" in seen.text else "fine"

    async def give_up():
        async with Gateway(Live(spec.part(CallLimits))) as gateway:
            client = Client(gateway, Access.of(spec.part(Models)), Record(), proof=proof)
            slow = {"model": "extractor", "messages": [{"role": "user", "content": "slow"}]}
            waiting = asyncio.ensure_future(client.ask(CHAT, slow))
            await client.ask(CHAT, {"model": serving, "messages": [{"role": "user", "content": "hello"}]})
            await client.close(grace=0)
            await asyncio.gather(waiting, return_exceptions=True)
            return client.failed_calls

    doubt = proof.doubt(asyncio.run(give_up()), harness_failed=False)
    assert "No call to --memory-model gave a usable reply" in str(doubt) if is_doubted else doubt is None


@pytest.mark.parametrize("route", [CHAT, EMBEDDINGS])
def test_a_request_that_was_read_in_part_is_never_measured(ask, provider, route):
    vectors = {"data": [{"embedding": [1.0]}], "usage": {"prompt_tokens": 512}}
    provider.respond, proof = lambda seen: completion("yes", 512) if route == CHAT else vectors, Proof(bundled=False)
    for text, is_whole in (("a few words", True), ("many words " * 2000, False)):
        request = text if route == CHAT else {"model": "e", "input": text}
        _, line = ask(request, route=route, embedding_model="e", proof=proof)
        for reason in (line.failure, proof.doubt(line.failed_calls, harness_failed=False)):
            assert reason is None if is_whole else "read only part of a request" in reason


@pytest.mark.parametrize(("given", "is_whole"), [("a", True), ([1, 2], True), (["a", "b"], False), ([[1], [2]], False)])
def test_every_input_needs_its_vector(ask, provider, pauses, given, is_whole):
    provider.respond = lambda seen: {"data": [{"embedding": [1.0]}]}
    _, line = ask({"model": "e", "input": given}, route=EMBEDDINGS, embedding_model="e")
    assert line.failure is None if is_whole else "1 embedding for 2 inputs" in line.failure
