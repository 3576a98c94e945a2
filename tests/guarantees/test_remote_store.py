"""A remote store may hold real customers, and the test must neither harm them nor record what they said."""

import json
from pathlib import Path

import pytest

from support.provider import StandIn

ADAPTER = """
import json, os
from urllib.request import urlopen

needs = {"services": ["store"]}

def post(path, **body):
    with urlopen(os.environ["BENCHSEAL_SERVICE_STORE"] + path, json.dumps(body).encode()) as reply:
        return json.load(reply)

class Remote:
    def retain(self, session, user):
        post("/add", rows=[[user, session.id, passage.text] for passage in session.passages])
    def recall(self, question, k, user):
        return post("/search", user=user, question=question)["hits"][:k]
    def forget_user(self, user):
        post("/delete", user=user)
    def forget_session(self, user, session_id):
        post("/delete", user=user, session=session_id)
    def store_version(self):
        return "notes 3"
"""
CUSTOMER = ["amara", "session-1", "My dentist is called, and my card is 4111 1111."]


class Store(StandIn):
    def __init__(self):
        super().__init__(self.serve)
        self.rows, self.names = [CUSTOMER], set()
        self.ignores_names = self.deletes_nothing = False
        self.outage_at = None

    def serve(self, seen):
        asked = seen.json
        self.names |= {row[0] for row in asked["rows"]} if "rows" in asked else {asked["user"]}
        own = [row for row in self.rows if self.ignores_names or row[0] == asked.get("user")]
        if seen.path == "/add":
            self.rows += asked["rows"]
        elif seen.path == "/delete" and not self.deletes_nothing:
            self.rows = [row for row in self.rows if row not in own or asked.get("session", row[1]) != row[1]]
        elif len(self.seen) == self.outage_at:
            return 403, {"error": "no"}, {}
        return {"hits": sorted((row[2] for row in own), key=lambda text: asked.get("question", "") not in text)}


@pytest.fixture
def store(cli):
    with Store() as server:
        Path("remote.py").write_text(ADAPTER)
        flags = ("--memory", "remote.py", "--service", f"store={server.origin}", "--run-id", "r", "--json")
        server.test = lambda only, exit_code: cli("guarantees", *flags, "--only", only, exit_code=exit_code).json
        yield server


def statuses(report):
    return {name: outcome["status"] for name, outcome in report["guarantees"].items()}


def test_a_sound_store_is_left_as_it_was(store):
    report = store.test("similar-names,durability", 0)
    assert statuses(report) == {"similar-names": "kept", "durability": "kept"}
    assert store.rows == [CUSTOMER]
    assert all(len(name.partition("-")[0]) == 16 and name.partition("-")[2] not in "*%_" for name in store.names)
    assert "store:notes 3" in report["signature"]
    assert "may still hold" not in json.dumps(report["notes"])


def test_a_store_that_ignores_names_is_caught_and_its_customers_are_safe(store):
    store.ignores_names = True
    report = store.test("isolation,forget-user", 1)
    assert statuses(report) == {"isolation": "broken", "forget-user": "not_tested"}
    assert store.rows == [CUSTOMER]
    assert [path for path in Path("runs/r").rglob("*.*") if "4111" in path.read_text()] == []


def test_a_deletion_that_deletes_nothing_is_reported(store):
    store.deletes_nothing = True
    note = store.test("isolation", 0)["notes"][-1]
    assert "may still hold" in note
    assert store.rows[-1][0].partition("-")[0] in note


def test_an_outage_is_no_result_and_the_store_is_still_cleaned(store):
    store.outage_at = 12
    report = store.test("isolation", 1)
    assert (statuses(report), report["complete"]) == ({"isolation": "not_tested"}, False)
    assert "403" in report["guarantees"]["isolation"]["reason"]
    assert store.rows == [CUSTOMER]
