"""However a memory keeps its data, `answer` gets all of it or says that it did not."""

import pytest
from memory_rig import FERRY, PARROT, Attempt, memory_file
from memory_standins import Provider

SOURCE = """
import collections, json, os, pathlib, sqlite3, threading
STATE = pathlib.Path(os.environ["BENCHSEAL_STATE"])
TMP = pathlib.Path(os.environ["TMPDIR"])
SHARED = []

def lines(path):
    return path.read_text().splitlines() if path.exists() else []

def append(path, text):
    with path.open("a") as file:
        print(text, file=file)

class Mine:
    common = []

    def __init__(self):
        {make}

    def retain(self, session):
        print("retaining", session.id)
        if "BENCHSEAL_MODEL" in os.environ:
            from kit.llm import ask
            ask("A call that costs money.")
        for turn in session.turns:
            text = turn.text
            {add}

    def recall(self, question, k):
        return sorted({texts}, key=lambda text: -len(set(question.split()) & set(text.split())))[:1]
"""
TABLE = "; self.db.execute('create table if not exists t (text)')"
SQL = ("self.db.execute('insert into t values (?)', [text])", "[row[0] for row in self.db.execute('select * from t')]")

KEPT = {
    "a list and a lock": ("self.all = []; self.lock = threading.Lock()", "self.all.append(text)", "self.all"),
    "a global": ("pass", "SHARED.append(text)", "SHARED"),
    "a class attribute": ("pass", "self.common.append(text)", "self.common"),
    "sqlite in memory": ("self.db = sqlite3.connect(':memory:')" + TABLE, *SQL),
    "sqlite uncommitted": ("self.db = sqlite3.connect(STATE / 'db')" + TABLE, *SQL),
    "a random file": ("self.file = STATE / os.urandom(8).hex()", "append(self.file, text)", "lines(self.file)"),
}
LOST = {
    "a lambda": ("self.all = collections.defaultdict(lambda: 0)", "self.all[text] += 1", "self.all"),
    "a temporary file": ("pass", "append(TMP / 'f', text)", "['Half of it.', *lines(TMP / 'f')]"),
    "another module": ("vars(json).setdefault('all', [])", "json.all.append(text)", "set(json.all)"),
}


def attempt_with(folder, make, add, texts, variables=None):
    memory = memory_file(folder, SOURCE.format(make=make, add=add, texts=texts))
    return Attempt(folder, memory, variables=variables, reader="none")


def recalled(outputs):
    return [trace["recalled"][0] for trace in outputs.trace.values()]


BOTH = ["My parrot Zephyrine learned to whistle.", "Our ferry to Gotland was cancelled."]


@pytest.mark.parametrize("way", KEPT)
def test_a_memory_is_carried_over_without_a_second_ingest(tmp_path, way):
    outputs = attempt_with(tmp_path, *KEPT[way]).prepare().answer(PARROT, FERRY)
    assert recalled(outputs) == BOTH
    assert "retaining" not in outputs.log


@pytest.mark.parametrize("way", LOST)
def test_a_free_ingest_is_repeated_for_a_memory_that_cannot_be_carried(tmp_path, way):
    outputs = attempt_with(tmp_path, *LOST[way]).prepare().answer(PARROT, FERRY)
    assert recalled(outputs) == BOTH
    assert outputs.log.count("retaining D1") == 1


def test_a_paid_ingest_that_cannot_be_saved_fails_in_prepare(tmp_path):
    with Provider() as provider:
        attempt = attempt_with(tmp_path, *LOST["a lambda"], variables=provider.variables)
        attempt.prepare(succeeds=False)
    assert "no longer recalls what it retained" in attempt.log
    assert "cannot be pickled: all" in attempt.log
    assert len(provider.chats) == 3


@pytest.mark.parametrize("way", ["a temporary file", "another module"])
def test_a_paid_ingest_that_was_lost_later_answers_nothing(tmp_path, way):
    with Provider() as provider:
        attempt = attempt_with(tmp_path, *LOST[way], variables=provider.variables).prepare()
        outputs = attempt.answer(PARROT, succeeds=False)
    assert "no longer recalls what it retained" in outputs.log
    assert (outputs.answers, len(provider.chats)) == ({}, 3)


def test_the_probe_leaves_no_trace(tmp_path):
    counts = "[append(STATE / 'asked', 'x') or SHARED.append('x') or f'{len(lines(STATE / \"asked\"))} {len(SHARED)}']"
    attempt = attempt_with(tmp_path, "pass", "pass", counts).prepare()
    assert recalled(attempt.answer(PARROT)) == ["1 1"]


def test_what_recall_changes_carries_over_only_when_stateful(tmp_path):
    attempt = attempt_with(tmp_path, "self.n = []", "pass", "[self.n.append(0) or str(len(self.n))]")
    attempt.prepare()
    deliveries = ("independent", "stateful", "stateful")
    assert [recalled(attempt.answer(PARROT, delivery=delivery)) for delivery in deliveries] == [["1"], ["1"], ["2"]]


def test_no_question_follows_a_failed_ingest(tmp_path):
    half = attempt_with(tmp_path, "self.all = []", "self.all.append(text); assert session.id != 'D3'", "self.all")
    outputs = half.prepare(succeeds=False).answer(PARROT, succeeds=False)
    assert "no finished ingest" in outputs.log
    assert outputs.answers == {}
