"""The bundled harnesses put the task's own instruction and the question's date to the model."""

import hashlib
import json

import pytest
from kit_rig import Rig, calls, says

from benchseal.datasets.dataset import open_dataset

HARNESSES = ["fullcontext", "loop", "starter"]


def rig_for(name, tmp_path, monkeypatch):
    dataset = open_dataset(name)
    return Rig(tmp_path, monkeypatch, dataset.keys[0], dataset.benchmark)


def first_request(rig, harness, **settings):
    with rig.model(lambda _: says("x")):
        rig.run(harness, **settings)
    return json.dumps([rig.requests[0]["messages"], rig.requests[0].get("tools")])


@pytest.mark.parametrize("harness", HARNESSES)
@pytest.mark.parametrize(
    ("dataset", "length"), [("sample-longmemeval", "one to three sentences"), ("sample-beam", "several paragraphs")]
)
def test_the_model_is_told_how_to_answer_and_nothing_about_files(tmp_path, monkeypatch, harness, dataset, length):
    rig = rig_for(dataset, tmp_path, monkeypatch)
    request, date = first_request(rig, harness), rig.key.golds[0].date
    assert length in request and "Not mentioned in the conversation" in request
    assert (f"Asked on {date}" in request) == (dataset == "sample-longmemeval")
    assert not [
        words
        for words in ("short phrase", "short answer", "two people", ".json", "===", "{instruction}")
        if words in request
    ]


def test_a_users_prompt_serves_every_task_and_gets_the_date(tmp_path, monkeypatch):
    rig = rig_for("sample-longmemeval", tmp_path, monkeypatch)
    first_request(rig, "fullcontext", prompt="Be brief. {question} {conversation}")
    gold, sent = rig.key.golds[0], rig.requests[0]["messages"][0]["content"]
    assert sent.startswith(f"Be brief. {gold.question}\n(Asked on {gold.date}.) Session D1")


@pytest.mark.parametrize(
    ("harness", "digest"), [("fullcontext", "b9e2c188caf7"), ("loop", "033566008209"), ("starter", "3e7bc1cbe4ca")]
)
def test_a_task_that_asks_for_a_short_phrase_gets_the_messages_of_the_first_release(rig, harness, digest):
    assert hashlib.sha256(first_request(rig, harness).encode()).hexdigest()[:12] == digest


def test_loop_reads_a_session_by_a_turn_whose_id_does_not_name_it(tmp_path, monkeypatch):
    rig = rig_for("sample-beam", tmp_path, monkeypatch)
    session = rig.key.conversation.sessions[-1]
    with rig.script(calls("read_session", {"session": session.turns[0].id}), says("x")):
        rig.run("loop", ["What came last?"])
    assert rig.requests[-1]["messages"][-1]["content"].startswith(f"Session {session.id}, ")
