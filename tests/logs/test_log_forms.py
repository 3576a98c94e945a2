"""One model-written log, in every form that people keep it in."""

import gzip
import json
import unicodedata
import zipfile
from collections import Counter
from datetime import datetime, timedelta, timezone
from itertools import groupby
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchseal import limits
from benchseal.base import textfiles
from benchseal.errors import UsageError
from benchseal.logs import records
from support.result_files import as_lines, as_table, renamed

SAID = [
    ("ann", "c1", "2024-02-01T09:00:00Z", "user", 'My order is late, and "urgent";\nplease look'),
    ("ann", "c1", "2024-02-01T09:01:00Z", "assistant", "It left Malmö today."),
    ("bo", "c2", "2024-02-03T10:00:00Z", "user", "12"),
    ("bo", "c2", "2024-02-03T10:02:00Z", "assistant", "Twelve it is."),
    ("ann", "c3", "2024-02-14T18:30:00Z", "user", "It came."),
    ("ann", "c3", "2024-02-14T18:31:00Z", "assistant", "Good."),
]
ROWS = [dict(zip(("user_id", "conversation_id", "timestamp", "role", "content"), row, strict=True)) for row in SAID]
EXPECTED = {
    "ann": [
        ("2024-02-01 09:00", [f"user: {SAID[0][4]}", "assistant: It left Malmö today."]),
        ("2024-02-14 18:30", ["user: It came.", "assistant: Good."]),
    ],
    "bo": [("2024-02-03 10:00", ["user: 12", "assistant: Twelve it is."])],
}
CONVERSATIONS = [
    {"user": user, "created_at": rows[0]["timestamp"], "messages": renamed(rows, role="role", content="content")}
    for (user, _), group in groupby(ROWS, lambda row: (row["user_id"], row["conversation_id"]))
    for rows in [list(group)]
]
seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))


def timed(write):
    return [row | {"timestamp": write(datetime.fromisoformat(row["timestamp"]))} for row in ROWS]


def without(rows, *names):
    return [{name: row[name] for name in row if name not in names} for row in rows]


def by_user(user):
    return {"user_id": user, "conversations": without([c for c in CONVERSATIONS if c["user"] == user], "user")}


FORMS = {
    "conversations": CONVERSATIONS,
    "conversations, indented": json.dumps(CONVERSATIONS, indent=1),
    "conversations as lines": as_lines(CONVERSATIONS),
    "conversations, one after the other": "\n".join(json.dumps(each, indent=1) for each in CONVERSATIONS),
    "conversations in a wrapper": {"version": 2, "tags": [], "data": CONVERSATIONS},
    "conversations under their user": as_lines([by_user("bo"), by_user("ann")]),
    "the user in metadata": [without([c], "user")[0] | {"metadata": {"user_id": c["user"]}} for c in CONVERSATIONS],
    "the user as an object": [c | {"user": {"id": c["user"], "plan": "free"}} for c in CONVERSATIONS],
    "content in parts": [row | {"content": [{"type": "text", "text": row["content"]}]} for row in ROWS],
    "rows as lines": as_lines(ROWS),
    "rows in a wrapper": {"messages": ROWS[::-1]},
    "rows with no conversation": as_lines(without(ROWS, "conversation_id")),
    "rows with other names": renamed(ROWS, user_id="Customer", timestamp="Sent At", role="Sender", content="Body"),
    "replies under the bot's id": [row | {"user_id": "bot-7"} if row["role"] == "assistant" else row for row in ROWS],
    "replies under no id": as_table([row | {"user_id": ""} if row["role"] == "assistant" else row for row in ROWS]),
    "other words for roles": [row | {"role": {"user": " Customer", "assistant": "BOT"}[row["role"]]} for row in ROWS],
    "one thread for each user": [
        {
            "user": user,
            "messages": without([row for row in ROWS if row["user_id"] == user], "user_id", "conversation_id"),
        }
        for user in EXPECTED
    ],
    "accents as two characters": unicodedata.normalize("NFD", as_lines(ROWS)),
    "seconds": timed(lambda time: time.timestamp()),
    "milliseconds": as_table(timed(lambda time: int(time.timestamp() * 1000))),
    "another zone": timed(lambda time: time.astimezone(timezone(timedelta(hours=-5))).isoformat()),
    "day first": as_table(timed(lambda time: time.strftime("%d.%m.%Y %H:%M")), ";"),
    "month first": as_table(timed(lambda time: time.strftime("%m/%d/%y %I:%M %p"))),
    "months by name": as_table(timed(lambda time: time.strftime("%b %d, %Y %H:%M"))),
    "date and time apart": [
        without([row], "timestamp")[0] | {"Time": row["timestamp"][11:16], "Date": row["timestamp"][:10]}
        for row in ROWS
    ],
    "a table": as_table(ROWS),
    "a table with a title and gaps": "Support chats;;\n\n" + as_table(ROWS, ";") + ";;;;\n",
    "tables that were joined": as_table(ROWS[:3], "\t") + as_table(ROWS[3:], "\t"),
    "UTF-16": as_table(ROWS, "\t").encode("utf-16"),
    "Windows-1252": as_table(ROWS).encode("cp1252"),
    "gzip": gzip.compress(as_lines(ROWS).encode("utf-8-sig")),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_histories(read, form):
    assert read(FORMS[form]) == EXPECTED


@pytest.mark.parametrize(
    "content", [ROWS, {"version": 2, "tags": [], "data": CONVERSATIONS}, as_lines(ROWS), as_table(ROWS)]
)
def test_a_large_file_is_streamed_to_the_same_histories(read, monkeypatch, content):
    monkeypatch.setattr(textfiles, "_STREAMED_FROM_BYTES", 3)
    monkeypatch.setattr(records, "_PARSED_WHOLE_BYTES", 300)
    assert read(content) == EXPECTED


@settings(seeded, max_examples=15)
@given(rows=st.permutations(ROWS), write=st.sampled_from([as_table, as_lines]), has_ids=st.booleans())
def test_the_order_of_rows_changes_nothing(read, rows, write, has_ids):
    assert read(write(rows if has_ids else without(rows, "conversation_id"))) == EXPECTED


def test_a_reply_with_its_questions_time_follows_it(read):
    rows = [row | {"timestamp": ROWS[n - n % 2]["timestamp"], "conversation_id": ""} for n, row in enumerate(ROWS)]
    assert read(rows[::-1]) == EXPECTED


def test_a_log_of_requests_gives_each_message_once(read):
    requests = [
        c | {"thread_id": n, "messages": c["messages"][:end]} for n, c in enumerate(CONVERSATIONS) for end in (1, 2)
    ]
    assert read(as_lines(requests)) == EXPECTED
    assert +read.logs.left_out == {"repeated": 3}


def test_what_is_left_out_is_counted(read):
    extra = [
        {"role": "system", "content": "Be kind."},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
        {"role": "tool", "content": "{}"},
        {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "a.png"}}]},
        {"role": "user", "content": " "},
    ]
    first, *rest = CONVERSATIONS
    nobody = first | {"user": None}
    assert read(as_lines([first | {"messages": extra + first["messages"]}, nobody, *rest]) + "\n") == EXPECTED
    assert +read.logs.left_out == {"system": 1, "tool": 2, "image": 1, "empty": 2, "no-user": 2}


def test_a_log_with_no_user_and_no_time_is_one_history_in_its_own_order(read):
    (sessions,) = read(as_lines(without(CONVERSATIONS, "user", "created_at"))).values()
    assert [(date, turns[1]) for date, turns in sessions][1] == ("an unknown date", "assistant: Twelve it is.")


AMBIGUOUS_DATES = as_table(timed(lambda time: time.strftime("%d/%m/%Y %H:%M"))[:4])
UNCLEAR = [
    ([row | {"user": "x"} for row in ROWS], "item 1: .*'user_id' or 'user'.*--user-field", {"user": "user_id"}),
    (as_table([row | {"created_at": 1e9} for row in ROWS]), "line 2: .*--time-field", {"time": "TIMESTAMP"}),
    (as_table(ROWS).replace("content", "Nachricht"), "line 2: .*--text-field.*'Nachricht'", {"text": "Nachricht"}),
    (as_lines(ROWS).replace('"role"', '"who"'), "line 1: .*--role-field", {"role": "who"}),
]


@pytest.mark.parametrize(("content", "message", "fields"), UNCLEAR, ids=range(len(UNCLEAR)))
def test_an_unclear_field_names_the_flag_that_settles_it(read, content, message, fields):
    with pytest.raises(UsageError, match=message):
        read(content)
    assert read(content, fields=fields) == EXPECTED


def test_an_unknown_role_is_refused_until_it_is_explained(read):
    content = as_table(ROWS).replace(",assistant,", ",Staff,")
    with pytest.raises(UsageError, match=r"line 4: the role 'Staff'.*--role 'Staff=user'"):
        read(content)
    assert read(content, roles={"staff": "assistant"}) == EXPECTED


def test_a_date_that_fits_both_orders_needs_the_flag(read):
    with pytest.raises(UsageError, match=r"'01/02/2024 09:00' \(logs.json, line 2\).*--dates day-first"):
        read(AMBIGUOUS_DATES)
    assert read(AMBIGUOUS_DATES, dates="day-first")["bo"] == EXPECTED["bo"]
    assert read(AMBIGUOUS_DATES, dates="month-first")["bo"][0][0] == "2024-03-02 10:00"


def with_time(*values):
    return as_table([*ROWS, *(ROWS[-1] | {"timestamp": value} for value in values)])


BAD = [
    *((with_time(value), "line 9: .* is no whole date") for value in ("soon", "13:45", "1.70678E+12", "45323.4")),
    *((with_time(value), "line 9: .* is no whole date") for value in ("May 2024", "8 May", "31/02/2024", "2024-13-01")),
    (with_time(""), "line 9: this row has no time"),
    (with_time("13/02/2024", "02/13/2024"), "different orders"),
    (as_table(ROWS) + '"never closed,1\n', "line 9: not valid CSV"),
    (as_table(ROWS) + "a,b,c,d,e,f\n", "line 9: 6 cells"),
    (as_lines(ROWS) + '{"user_id": ', "line 7, column 13: not valid JSON"),
    (json.dumps(ROWS, indent=1)[:-9], "line 4.*not valid JSON"),
    ("```json\n" + as_lines(ROWS), "line 1, column 1: not valid JSON"),
    (gzip.compress(as_lines(ROWS).encode())[:-9], "Cannot read logs.json"),
    ("[" * 500 + "]" * 500, "nested more than"),
    ([CONVERSATIONS[0] | {"messages": [ROWS[0], "hello"]}], "item 1, message 2: expected a role and content"),
    ({"ann": CONVERSATIONS[:1], "bo": CONVERSATIONS[1:2]}, "no field holds a message's text"),
    (ROWS[1::2], "no message by a user"),
    (" \n", "is empty"),
]


@pytest.mark.parametrize(("content", "message"), BAD, ids=range(len(BAD)))
def test_bad_input_is_an_error_with_its_place_and_cause(read, content, message):
    with pytest.raises(UsageError, match=message):
        read(content)


def test_a_field_that_a_flag_names_must_exist(read):
    with pytest.raises(UsageError, match=r"--user-field: Unknown field 'userid'. Did you mean 'user_id'"):
        read(ROWS, fields={"user": "userid"})


@pytest.mark.parametrize(
    ("limit", "value", "content"),
    [
        ("CHAT_LOG_BYTES", 100, ROWS),
        ("CHAT_LOG_BYTES", 50_000, gzip.compress(as_lines(ROWS * 1000).encode())),
        ("CHAT_RECORD_BYTES", 100_000, as_table(ROWS) + '"' + "never closed\n" * 20_000),
        ("CHAT_USERS", 1, ROWS),
        ("USER_HISTORY_BYTES", 500, ROWS),
    ],
    ids=range(5),
)
def test_input_past_a_limit_is_refused(read, monkeypatch, limit, value, content):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(UsageError, match="the limit of"):
        read(content)


NAMES = st.sampled_from([*ROWS[0], "messages", "mapping", "chat_messages", "current_node", "message", "parts", "text"])
SCALARS = st.one_of(st.none(), st.integers(), st.floats(), st.sampled_from(["user", "", "\ud800", "1/2/24", "message"]))
DOCUMENTS = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4))


@settings(seeded, max_examples=60)
@given(cells=st.dictionaries(NAMES, DOCUMENTS, max_size=3), base=st.sampled_from([{}, ROWS[0], CONVERSATIONS[0]]))
def test_any_json_gives_histories_or_a_clear_error(read, cells, base):
    try:
        assert all(turns for sessions in read([base | cells]).values() for _, turns in sessions)
    except UsageError as error:
        assert "logs.json" in str(error)


def node(parent, role, *parts, kind="text", **more):
    message = {"author": {"role": role}, "create_time": None, "content": {"content_type": kind, "parts": list(parts)}}
    return {"parent": parent, "message": message | more}


CHATGPT = {
    "create_time": 1706778000.5,
    "current_node": "last",
    "mapping": {
        "last": node("result", "assistant", "It is a wren.\ue200cite\ue202turn0search1\ue201", recipient="all"),
        "root": {"parent": None, "message": None},
        "about": node("root", "user", "I like birds.", metadata={"is_visually_hidden_from_conversation": True}),
        "asked": node("about", "user", {"content_type": "image_asset_pointer"}, "What is it?", kind="multimodal_text"),
        "thought": node("asked", "assistant", kind="thoughts"),
        "search": node("thought", "assistant", "small brown bird", recipient="web"),
        "result": node("search", "tool", "Wrens are small."),
        "regenerated": node("asked", "assistant", "It is an eagle."),
    },
}
BIRD = [("2024-02-01 09:00", ["user: What is it?", "assistant: It is a wren."])]


def test_chatgpts_export_follows_the_current_branch(read):
    assert read([CHATGPT]) == {"me": BIRD}
    assert +read.logs.left_out == {"abandoned": 1, "system": 1, "reasoning": 1, "tool": 2, "image": 1}


@pytest.mark.parametrize(("leaf", "message"), [("gone", "is not among its messages"), ("loop", "follows itself")])
def test_a_broken_tree_is_refused(read, leaf, message):
    with pytest.raises(UsageError, match=message):
        read([CHATGPT | {"current_node": leaf, "mapping": {"loop": node("loop", "user", "Hello")}}])


def test_an_export_is_read_as_it_is_downloaded_or_unpacked(read, capsys):
    later = CHATGPT | {"create_time": 1706778000 + 86400}
    with zipfile.ZipFile("export.zip", "w") as archive:
        for name, content in (("conversations-000", [later]), ("conversations-001", [CHATGPT]), ("user", {"id": 1})):
            archive.writestr(f"{name}.json", json.dumps(content))
        archive.extractall(Path("unpacked"))
    assert read(name="export.zip") == read(name="unpacked") == {"me": [*BIRD, ("2024-02-02 09:00", BIRD[0][1])]}
    assert "user.json" in capsys.readouterr().err


@pytest.mark.parametrize("has_parents", [False, True])
def test_claudes_export_leaves_out_thinking_tools_and_abandoned_replies(read, has_parents):
    parts = [{"type": "thinking", "thinking": "Hm."}, {"type": "tool_use"}, {"type": "text", "text": "It is a wren."}]
    messages = [
        {"uuid": "a", "sender": "human", "text": "What is it?", "content": [], "files": [{"file_name": "bird.png"}]},
        *[{"uuid": "b", "sender": "assistant", "text": "An eagle.", "parent_message_uuid": "a"}] * has_parents,
        {"uuid": "c", "sender": "assistant", "text": "Hm. It is a wren.", "content": parts}
        | ({"parent_message_uuid": "a"} if has_parents else {}),
    ]
    export = {"uuid": "1", "account": {"uuid": "u1"}, "created_at": "2024-02-01T09:00:00.123456Z"}
    assert read([export | {"chat_messages": messages}]) == {"u1": BIRD}
    assert +read.logs.left_out == +Counter(reasoning=1, tool=1, file=1, abandoned=has_parents)
