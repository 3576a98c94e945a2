"""Read LongMemEval's file format. Its ids and flags mark the evidence, so none of them reaches a conversation."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from benchseal.base.textfiles import as_text
from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.benchmarks.reading import Files, Remarks, assistant_chat
from benchseal.errors import suggest
from benchseal.model import Session, Turn

PREFERENCE = "single-session-preference"
CATEGORIES = (
    *("single-session-user", "single-session-assistant", PREFERENCE),
    *("multi-session", "temporal-reasoning", "knowledge-update"),
)

_DATE = re.compile(r"\d{4}/\d\d/\d\d \(\w{3}\) \d\d:\d\d")  # sorts as text
_PARALLEL = ("haystack_dates", "haystack_session_ids", "haystack_sessions")


class _Chat(NamedTuple):
    date: str
    source_id: str
    messages: list[Any]


def read_keys(files: Files, remarks: Remarks) -> Iterator[AnswerKey]:
    position = None
    for position, raw in enumerate(files.items(files.names[0])):
        place = f"question {position}"
        if remarks.is_new_task(name := remarks.need(raw, "question_id", str, place), "'question_id'", place):
            yield _key(raw, files.dataset, name, remarks)
    if position is None:
        remarks.fault("the file", "must be a list of one or more questions, each with its history")


def _key(raw: dict[str, Any], dataset: str, name: str, remarks: Remarks) -> AnswerKey:
    place, asked = f"{name}/0", remarks.need(raw, "question_date", str, f"{name}/0")
    chats = _chats(raw, name, remarks)
    # Ids go by position, after sorting: the data's own start with `answer_` for evidence, and some come twice.
    sessions = tuple(_session(chat, f"D{number}", name, remarks) for number, chat in enumerate(chats, 1))
    if _DATE.fullmatch(asked) and (later := sum(chat.date > asked for chat in chats if _DATE.fullmatch(chat.date))):
        remarks.add("note", "session-after-question", name, f"{later} sessions are dated after the question")
    if (category := remarks.need(raw, "question_type", str, place)) and category not in CATEGORIES:
        remarks.fault(place, f"'question_type' cannot be {category!r}. {suggest(category, CATEGORIES).rstrip('.')}")
    wanted = set(
        map(
            as_text,
            remarks.need({"answer_session_ids": []} | raw, "answer_session_ids", list, place, may_be_empty=True),
        )
    )
    if missing := sorted(wanted - {chat.source_id for chat in chats}):
        remarks.add(
            "warning", "bad-evidence", place, f"cites {', '.join(map(repr, missing))}, which is no session's id"
        )
    evidence = tuple(
        turn.id
        for chat, session in zip(chats, sessions, strict=True)
        for message, turn in zip(chat.messages, session.turns, strict=True)
        if isinstance(message, dict) and message.get("has_answer") is True
    )
    gold = Gold(
        index=0,
        question=remarks.need(raw, "question", str, place),
        category=category,
        answer=remarks.answer(raw, "answer", place, "a question"),
        answerable="_abs" not in name,
        cited=evidence,
        evidence=evidence,
        evidence_sessions=tuple(s.id for chat, s in zip(chats, sessions, strict=True) if chat.source_id in wanted),
        date=asked,
        source_id=name,
    )
    return AnswerKey(f"{dataset}/{name}", (gold,), lambda: assistant_chat(sessions))


def _chats(raw: dict[str, Any], name: str, remarks: Remarks) -> list[_Chat]:
    """By date, as the authors' reader has them."""
    lists = [remarks.need(raw, field, list, name) for field in _PARALLEL]
    if len(set(map(len, lists))) > 1:
        remarks.fault(name, f"{', '.join(map(repr, _PARALLEL))} must be lists of the same length")
    chats = [
        _Chat(
            as_text(date),
            as_text(source_id),
            remarks.need({"session": messages}, "session", list, f"{name}, session {number}"),
        )
        for number, (date, source_id, messages) in enumerate(zip(*lists, strict=False), 1)
    ]
    if twice := [source_id for source_id, uses in Counter(chat.source_id for chat in chats).items() if uses > 1]:
        remarks.add("note", "repeated-session", name, f"the session {twice[0]!r} comes more than once")
    if odd := [chat.date for chat in chats if not _DATE.fullmatch(chat.date)]:
        message = f"{odd[0]!r} is not a date like '2023/05/30 (Tue) 15:53', so the sessions stay in the file's order"
        remarks.add("warning", "unreadable-date", name, message)
        return chats
    if (by_date := sorted(chats, key=lambda chat: chat.date)) != chats:
        remarks.add(
            "note", "unsorted-sessions", name, "the sessions are not in the order of their dates, and are sorted"
        )
    return by_date


def _session(chat: _Chat, session_id: str, name: str, remarks: Remarks) -> Session:
    turns = []
    for number, message in enumerate(chat.messages, 1):
        place = f"{name}, session {chat.source_id}, turn {number}"
        role, text = remarks.message(message, place)
        if not text.strip():
            remarks.add("note", "empty-turn", place, "has no text")
        turns.append(Turn(f"{session_id}:{number}", role, text, None))
    return Session(session_id, chat.date, tuple(turns))
