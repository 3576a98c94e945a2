"""Read a folder of BEAM's chats. A chat is opened only when its conversation is asked for."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

from benchseal.base.textfiles import as_text
from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.benchmarks.reading import UNDATED, Files, Remarks, assistant_chat
from benchseal.errors import suggest
from benchseal.model import Conversation, Session, Turn

ABSTENTION, EVENT_ORDERING = "abstention", "event_ordering"
_GOLD_KEYS = {
    ABSTENTION: "ideal_response",
    "contradiction_resolution": "ideal_answer",
    EVENT_ORDERING: "answer",
    "information_extraction": "answer",
    "instruction_following": "expected_compliance",
    "knowledge_update": "answer",
    "multi_session_reasoning": "answer",
    "preference_following": "expected_compliance",
    "summarization": "ideal_summary",
    "temporal_reasoning": "answer",
}
CATEGORIES = tuple(_GOLD_KEYS)

_QUESTIONS = "/probing_questions/probing_questions.json"
_TRUNCATED, _WHOLE = "chat_trunecated.json", "chat.json"  # the authors' spelling; their runner prefers the first


def read_keys(files: Files, remarks: Remarks) -> Iterator[AnswerKey]:
    load = lru_cache(maxsize=1)(partial(_conversation, files, remarks))
    names = [name.removesuffix(_QUESTIONS) for name in files.names if name.endswith(_QUESTIONS)]
    if not names:
        remarks.fault("the folder", f"must hold a folder for each chat, with {_WHOLE} and {_QUESTIONS[1:]}")
    for name in sorted(names, key=lambda name: (len(name), name)):
        chat = next((path for file in (_TRUNCATED, _WHOLE) if (path := f"{name}/{file}") in files.names), None)
        if chat is None:
            remarks.fault(name, f"has no {_WHOLE}")
        elif remarks.is_new_task(name, "the name of a chat's folder", name):
            if chat.endswith(_TRUNCATED):
                remarks.add("note", "truncated-chat", name, f"{_TRUNCATED} is read, as the authors' runner does")
            golds = tuple(_golds(files.document(name + _QUESTIONS), name, remarks))
            yield AnswerKey(f"{files.dataset}/{name}", golds, partial(load, chat))


def _golds(document: Any, name: str, remarks: Remarks) -> Iterator[Gold]:
    if not (isinstance(document, dict) and document):
        remarks.fault(name + _QUESTIONS, "must be an object from ability to a list of questions")
        return
    listed = [(ability, raw) for ability in document for raw in remarks.need(document, ability, list, name)]
    for index, (ability, raw) in enumerate(listed):
        place = f"{name}/{index}"
        question = remarks.need(raw, "question", str, place)
        if ability not in _GOLD_KEYS:
            remarks.fault(place, f"there is no ability {ability!r}. {suggest(ability, CATEGORIES).rstrip('.')}")
        elif isinstance(raw, dict):
            rubric = remarks.need(raw, "rubric", list, place)
            if not all(isinstance(item, str) and item.strip() for item in rubric):
                remarks.fault(place, "each item of 'rubric' must be text")
            cited = tuple(dict.fromkeys(map(_turn_id, _leaves(raw.get("source_chat_ids")))))
            answer = as_text(raw.get(_GOLD_KEYS[ability]) or raw.get("answer")) or "\n".join(map(as_text, rubric))
            answerable = ability != ABSTENTION
            yield Gold(
                index,
                question,
                ability,
                answer,
                answerable,
                cited=cited,
                evidence=cited,
                rubric=tuple(map(as_text, rubric)),
            )


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif value is not None:
        yield value


def _turn_id(message_id: object) -> str:
    """From the message's own id, so that a question's evidence is known without its chat."""
    return "M" + as_text(message_id).removesuffix(".0")


def _conversation(files: Files, remarks: Remarks, chat: str) -> Conversation:
    sessions, seen = [], set()
    for number, batch in enumerate(_batches(files.items(chat)), 1):
        place = f"{chat}, batch {number}"
        groups = remarks.need(batch, "turns", list, place)
        messages = [message for group in groups for message in (group if isinstance(group, list) else [group])]
        turns = []
        for position, message in enumerate(messages, 1):
            here = f"{place}, message {position}"
            role, text = remarks.message(message, here)
            own = message.get("id") if isinstance(message, dict) else None
            if own is None or (turn_id := _turn_id(own)) in seen:
                remarks.add("note", "repeated-id", here, "has no id of its own, so no question can cite it")
                turn_id = f"D{number}:{position}"
            seen.add(turn_id)
            turns.append(Turn(turn_id, role, text, None))
        dates = (part.get("time_anchor") for part in (*messages, batch) if isinstance(part, dict))
        if not (date := as_text(next(filter(None, dates), None))):
            remarks.add("note", "no-date", place, "has no 'time_anchor'")
        sessions.append(Session(f"D{number}", date or UNDATED, tuple(turns)))
    if not sessions:
        remarks.fault(chat, "must be a list of one or more batches")
    return assistant_chat(sessions)


def _batches(items: Iterator[Any]) -> Iterator[Any]:
    """The largest chats wrap theirs in plans: [{"plan-1": [...]}, ...]."""
    for item in items:
        if isinstance(item, dict) and "turns" not in item and item and all(isinstance(v, list) for v in item.values()):
            yield from (batch for plan in item.values() for batch in plan)
        else:
            yield item
