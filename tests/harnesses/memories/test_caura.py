"""The Caura adapter. With CAURA_TEST_URL set, the heavy tests also run against that standalone server."""

import json
import os
import secrets
import time
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from memory_rig import GARDEN, OFFICE, Attempt, conversation
from memory_standins import Caura

from kit.task import render_session


@pytest.fixture
def caura():
    with Caura() as server:
        yield server


@pytest.fixture(params=["stand-in", pytest.param("real", marks=pytest.mark.heavy)])
def url(request, caura):
    if request.param == "stand-in":
        return caura.origin
    time.sleep(1)  # it takes two bulk writes a second
    return os.environ.get("CAURA_TEST_URL") or pytest.skip("needs a Caura server: set CAURA_TEST_URL")


def test_the_server_has_the_limits_that_the_adapter_expects(url):
    agent = f"benchseal-test-{secrets.token_hex(4)}"

    def call(route, body, attempt="", method="POST"):
        headers = {"Content-Type": "application/json", "X-Bulk-Attempt-Id": attempt and f"{agent}-{attempt}"}
        try:
            with urlopen(Request(f"{url}/api/v1/{route}", json.dumps(body).encode(), headers, method=method)) as reply:
                return reply.status, [row["status"] for row in json.loads(reply.read() or "{}").get("results", [])]
        except HTTPError as error:
            if error.code != 429:
                return error.code, []
        time.sleep(1)
        return call(route, body, attempt, method)

    def write(attempt, *texts):
        items = [{"content": text, "write_mode": "strong"} for text in texts]
        return call(
            "memories/bulk", {"tenant_id": "default", "agent_id": agent, "fleet_id": agent, "items": items}, attempt
        )

    text = "Ten letters or more."
    assert write("", text) == (400, [])
    assert write("a", *[text] * 101) == (422, [])
    assert write("b", "Short.", "x" * 10_001) == (200, ["error", "error"])
    assert write("c", text, "Short.") == (207, ["created", "error"])
    assert write("c", text, "Short.") == (207, ["duplicate_attempt", "error"])
    assert write("d", text) == (200, ["duplicate_content"])
    assert call("search", {"tenant_id": "default", "query": "x" * 5_001})[0] == 422
    assert call(f"memories?tenant_id=default&agent_id={agent}", None, method="DELETE")[0] == 204


def test_clean_up_deletes_one_attempt_s_memories(tmp_path, url):
    first, second = (Attempt(tmp_path, "caura", variables={"BENCHSEAL_SERVICE_CAURA": url}).prepare() for _ in "12")
    first.cleanup()
    assert first.answer(render_session(GARDEN.sessions[1])).retrieved == {"0": []}
    assert "D2" in second.answer(render_session(GARDEN.sessions[1])).retrieved["0"]
    second.cleanup()


def test_each_session_is_one_memory_with_its_date(tmp_path, caura):
    Attempt(tmp_path, "caura", variables=caura.variables).prepare()
    assert [(row["metadata"]["source_ids"], row["ts_valid_start"]) for row in caura.memories] == [
        ([f"D{day}"], f"2021-03-0{day + 1}T09:00:00+00:00") for day in (1, 2, 3)
    ]


def test_many_and_long_sessions_are_cut_to_the_limits(tmp_path, caura):
    talk = conversation(*([f"Note {n}."] for n in range(120)), ["long " * 2_500, "The parrot learned to whistle."])
    Attempt(tmp_path, "caura", talk, caura.variables).prepare()
    assert {row["metadata"]["source_ids"][0] for row in caura.memories} == {session.id for session in talk.sessions}
    assert "".join(row["content"] for row in caura.memories).count("long") == 2_500


def test_a_refused_item_fails_the_ingest_though_the_status_is_200(tmp_path, caura):
    caura.refused_word = "printer"
    attempt = Attempt(tmp_path, "caura", OFFICE, caura.variables).prepare(succeeds=False)
    assert attempt.log.splitlines()[-1] == "Caura stored 0 of 1 memories: content is refused"
