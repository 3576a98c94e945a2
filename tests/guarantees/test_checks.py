"""Properties of the checks and the scan, on made-up histories and files."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchseal.guarantee import scan
from benchseal.guarantee.catalogue import GUARANTEES, RATES
from benchseal.guarantee.history import Abilities, Event, Fact
from benchseal.guarantee.outcomes import outcomes_of
from benchseal.guarantee.scenarios import SCENARIOS

ABLE = Abilities(users=True, forget_user=True, forget_session=True, concurrent=True, models=True, remote=True)
OPERATIONS = ["retain", "retain", "recall", "recall", "recall", "forget_user", "forget_session", "kill", "start"]
steps = st.lists(st.tuples(st.sampled_from(OPERATIONS), st.sampled_from("ab"), st.sampled_from("12")), max_size=25)


def history_of(script, *, leaks=False):
    """What a faultless memory does with any order of operations, or one that ignores users when it recalls."""
    rows, events = [], [{"operation": "start", "abilities": ABLE}]
    for number, (operation, user, digit) in enumerate(script):
        event = {"operation": operation, "user": user}
        if operation == "retain":
            fact = Fact(cue=f"cue {digit}", value=f"Value{chr(97 + number)}x")
            rows.append((user, digit, fact))
            event |= {"session": digit, "facts": [fact], "simultaneous": number % 2}
        elif operation == "recall":
            event |= {"question": f"cue {digit}", "hits": [row[2].text for row in rows if leaks or row[0] == user]}
        elif operation.startswith("forget"):
            event["session"] = digit if operation == "forget_session" else None
            rows = [row for row in rows if row[0] != user or event["session"] not in (None, row[1])]
        events.append(event)
    events.append({"operation": "end"})
    return [
        Event(scenario=name, number=n, **each) for name in ("abilities", *SCENARIOS) for n, each in enumerate(events)
    ]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(steps)
def test_no_order_of_operations_makes_a_faultless_memory_cross_users_or_remember(script):
    outcomes = outcomes_of(history_of(script), [*GUARANTEES, *RATES]).guarantees
    for name in ("isolation", "similar-names", "forget-user", "forget-session"):
        assert outcomes[name].status != "broken", outcomes[name]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(steps)
def test_isolation_is_broken_exactly_when_a_hit_is_another_users(script):
    history = history_of(script, leaks=True)
    owners = {fact.text: event.user for event in history for fact in event.facts}
    crossed = any(owners[hit] != event.user for event in history for hit in event.hits)
    assert (outcomes_of(history, ["isolation"]).guarantees["isolation"].status == "broken") == crossed


@settings(max_examples=30, derandomize=True, deadline=None)
@given(steps, st.integers(0, 25))
def test_a_history_that_is_cut_short_keeps_nothing(script, length):
    history = [event for event in history_of(script) if event.number <= length and event.operation != "end"]
    outcomes = outcomes_of(history, list(GUARANTEES))
    assert not outcomes.complete
    assert {outcome.status for outcome in outcomes.guarantees.values()} == {"not_tested"}


def places(folder):
    return {
        (place.file, place.table, place.live) for place in scan.places_of(["Brelmidon"], folder, scan.files_in(folder))
    }


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.text("xyz \n", max_size=200), st.sampled_from(["utf-8", "utf-16"]))
def test_the_scan_finds_a_value_wherever_a_chunk_ends(before, encoding):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(scan, "_CHUNK_BYTES", 16)
        Path(folder, "notes").write_text(f"{before}BREL midon", encoding=encoding)
        assert places(Path(folder)) == {("notes", None, True)}


def test_the_scan_reads_rows_from_a_log_without_changing_the_state_or_following_links(tmp_path):
    (state := tmp_path / "state").mkdir()
    (tmp_path / "outside").write_text("Brelmidon")
    (state / "file").symlink_to(tmp_path / "outside")
    (state / "folder").symlink_to(tmp_path)
    (state / "damaged.db").write_bytes(b"SQLite format 3\0" + b"\xff" * 200 + b"Brelmidon")
    with closing(sqlite3.connect(state / "a.db", isolation_level=None)) as database:
        database.executescript(
            """PRAGMA journal_mode = WAL;
            CREATE TABLE "odd "" name" (text); INSERT INTO "odd "" name" VALUES ('Brelmidon');
            CREATE VIRTUAL TABLE words USING fts5(text); INSERT INTO words VALUES ('Brelmidon'); DELETE FROM words"""
        )
        before = {path: path.read_bytes() for path in scan.files_in(state)}
        found = places(state)
        assert before == {path: path.read_bytes() for path in scan.files_in(state)}
    assert found == {("a.db", 'odd " name', True), ("a.db-wal", None, False), ("damaged.db", None, False)}
