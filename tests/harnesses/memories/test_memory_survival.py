"""However a memory keeps its data, its questions get all of it, or the run says that they could not."""

import json
from pathlib import Path

import pytest
from memory_rig import FERRY, PARROT, Attempt, memory_file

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
            ask("A call that costs money for " + session.id)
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


BOTH = ["My parrot Zephyrine learned to whistle.", "Our ferry to Gotland was cancelled."]
RUN = ("run", "--dataset", "sample", "--tasks", "conv-1", "--limit", 2, "--set", "reader=none", "--memory", "mine.py")
PAID, APART = ("--model", "m"), ("--delivery", "independent")


def write_memory(folder, make, add, texts):
    return memory_file(folder, SOURCE.format(make=make, add=add, texts=texts))


def stored(run, name):
    text = Path("runs", run, "attempts/conv-1/1", name).read_text()
    return json.loads(text) if name.endswith(".json") else text


def recalled(run):
    return [trace["hits"][0]["text"] for trace in stored(run, "recall.json")["traces"].values()]


@pytest.mark.parametrize("way", KEPT)
def test_a_memory_is_carried_over_without_a_second_ingest(tmp_path, way):
    outputs = Attempt(tmp_path, write_memory(tmp_path, *KEPT[way]), reader="none").prepare().answer(PARROT, FERRY)
    assert [hits[0] for hits in outputs.recalled.values()] == BOTH
    assert "retaining" not in outputs.log


def test_a_paid_memory_that_cannot_be_saved_just_runs_but_is_never_reused_as_an_empty_one(cli, tmp_path, provider):
    write_memory(tmp_path, *LOST["a lambda"])
    cli(*RUN, *PAID, "--run-id", "first")
    assert (len(recalled("first")), stored("first", "log.txt").count("retaining D1")) == (2, 1)
    cli(*RUN, *PAID, "--run-id", "again", "--reuse-state", "runs/first", exit_code=1)
    attempt = stored("again", "attempt.json")
    assert (attempt["status"], "cannot be pickled: all" in attempt["reason"]) == ("unmeasured", True)


@pytest.mark.parametrize("way", LOST)
def test_where_a_saved_state_is_needed_its_loss_is_found_after_one_paid_session(cli, tmp_path, provider, way):
    write_memory(tmp_path, *LOST[way])
    cli(*RUN, *PAID, *APART, "--run-id", "r", exit_code=1)
    assert "--delivery batch" in stored("r", "attempt.json")["reason"]
    assert len(provider.seen) == 1


def test_a_free_ingest_is_repeated_for_a_memory_that_cannot_be_carried(cli, tmp_path):
    write_memory(tmp_path, *LOST["a temporary file"])
    cli(*RUN, *APART, "--run-id", "r")
    assert stored("r", "log.txt").count("retaining D1") == 3
    assert "Half of it." not in recalled("r")


def test_no_recall_leaves_a_trace_in_a_saved_state(cli, tmp_path):
    count = "append(STATE / 'asked', 'x') or SHARED.append('x') or f'{len(lines(STATE / \"asked\"))} {len(SHARED)}'"
    write_memory(tmp_path, "pass", "pass", f"[{count}] if '?' in question else ['The same for any probe.']")
    cli(*RUN, "--run-id", "first")
    cli(*RUN, *APART, "--run-id", "apart", "--reuse-state", "runs/first")
    assert (recalled("first"), recalled("apart")) == (["1 1", "2 2"], ["1 1", "1 1"])
    assert "retaining" not in stored("apart", "log.txt")


def test_nor_does_a_question_that_close_writes_down(cli, tmp_path):
    write_memory(tmp_path, "self.asked = []", "pass", "self.asked.append(question) or ['The same.']")
    with Path("mine.py").open("a") as file:
        file.write("    def close(self):\n        append(STATE / 'asked', self.asked)\n")
    cli(*RUN, "--run-id", "r")
    saved = [path for path in Path("runs/r/attempts").rglob("*") if path.is_file() and "state" in path.parts]
    assert "variables.pickle" in [path.name for path in saved]
    assert "asked" not in [path.name for path in saved]
