"""Find the messages in a log's records, and count what is left out."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from benchseal import limits
from benchseal.base.textfiles import as_text, too_deep
from benchseal.errors import UsageError
from benchseal.logs.exports import from_chatgpt, from_claude
from benchseal.logs.fields import Fields, Meaning, as_cell, as_id, flattened
from benchseal.logs.times import Clock, Readings

USER, ASSISTANT = "user", "assistant"
ROLES = {
    USER: "user human customer client visitor enduser end-user end_user",
    ASSISTANT: "assistant ai bot chatbot agent gpt chatgpt claude model",
    "system": "system developer",
    "tool": "tool function ipython observation",
    "reasoning": "reasoning",
}
_ROLE_OF = {word: role for role, words in ROLES.items() for word in words.split()}
_LISTS_OF_MESSAGES = ("messages", "conversation", "conversations", "turns", "history", "dialogue")

Known = Mapping[Meaning, Any]


class Message(NamedTuple):
    user: str | None  # None where the record has no such field, and empty where the field is
    session: str  # the log's own id, or empty
    listed_in: int  # the number of the conversation that lists it, or 0 for a row, which its time puts in order
    time: Readings
    role: str
    text: str


@dataclass
class MessageReader:
    fields: Fields
    clock: Clock
    roles: Mapping[str, str]  # what the user says that other names of speakers mean
    left_out: Counter[str] = field(default_factory=Counter)
    forms: dict[str, None] = field(default_factory=dict)
    _conversations: int = 0

    def read(self, record: Any, place: str, around: Known, depth: int = 0) -> Iterator[Message]:
        """The messages of a row, a conversation, or a list of either. `around` is what the records above it say."""
        if depth > limits.NESTING:
            raise too_deep(place)
        if isinstance(record, list):
            yield from self._items(record, place, around, depth)
        elif not record:
            self.left_out["empty"] += 1
        elif not isinstance(record, dict):
            raise UsageError(f"{place}: expected a conversation or a message, and found {str(record)[:40]!r}.")
        elif isinstance(record.get("mapping"), dict):
            yield from self._export(from_chatgpt(record, place, self.left_out), place, "ChatGPT's export")
        elif isinstance(record.get("chat_messages"), list):
            yield from self._export(from_claude(record, place, self.left_out), place, "Claude's export")
        elif name := self._list_in(flat := flattened(record)):
            own = self.fields.of({key: value for key, value in flat.items() if key != name}, place)
            inherited: Known = {meaning: own[meaning] for meaning in own if meaning in ("user", "session", "time")}
            yield from self._items(flat[name], place, {**around, **inherited}, depth, is_listed=True)
        else:
            self.forms["a row for each message"] = None
            yield from self._message({**around, **self.fields.of(flat, place)}, flat, place, 0)

    def _list_in(self, record: dict[str, Any]) -> str | None:
        """The field that holds a record's messages or conversations, unless the record is a message itself."""
        if list not in map(type, record.values()):
            return None
        lists = [name for name, value in record.items() if isinstance(value, list)]
        if usual := next((name for name in lists if name.casefold() in _LISTS_OF_MESSAGES), None):
            return usual
        nested = [name for name in lists if record[name] and isinstance(record[name][0], dict | list)]
        return nested[0] if len(nested) == 1 and "role" not in self.fields.meanings(record) else None

    def _items(
        self, items: list[Any], place: str, around: Known, depth: int, is_listed: bool = False
    ) -> Iterator[Message]:
        """A list of messages is one conversation, unless they say themselves whose or when they are."""
        first = flattened(items[0]) if items and isinstance(items[0], dict) else {}
        meanings = self.fields.meanings(first)
        own = {"user", "session"} if is_listed else {"user", "session", "time"}
        is_conversation = "role" in meanings and ("user" in around or "session" in around or own.isdisjoint(meanings))
        if not items or (is_conversation and not self._list_in(first)):
            self.forms["conversations"] = None
            yield from self._conversation(items, place, around, self.fields)
            return
        for number, item in enumerate(items, 1):
            yield from self.read(item, f"{place}, item {number}", around, depth + 1)

    def _export(self, conversation: dict[str, Any], place: str, form: str) -> Iterator[Message]:
        self.forms[form] = None
        messages, fields = conversation.pop("messages"), Fields()  # the flags are about other files' fields
        return self._conversation(messages, place, fields.of(conversation, place), fields)

    def _conversation(self, messages: list[Any], place: str, around: Known, fields: Fields) -> Iterator[Message]:
        self._conversations += 1
        self.left_out["empty"] += not messages
        for number, message in enumerate(messages, 1):
            here = f"{place}, message {number}"
            if not isinstance(message, dict | None):
                raise UsageError(f"{here}: expected a role and content, and found {str(message)[:40]!r}.")
            own = fields.of(flat := flattened(message or {}), here)
            known: Known = {**own, **around, "time": own.get("time") or around.get("time")}
            yield from self._message(known, flat, here, self._conversations)

    def _message(self, known: Known, record: dict[str, Any], place: str, listed_in: int) -> Iterator[Message]:
        speaker = as_id(known.get("role"))
        role = self.roles.get(speaker.casefold()) or _ROLE_OF.get(speaker.casefold())
        if role and role not in (USER, ASSISTANT):
            self.left_out[role] += 1
            return
        others: list[str] = []
        text = _text_of(known.get("text"), others)
        if record.get("tool_calls") or record.get("function_call"):
            others.append("tool")
        if not ("role" in known and "text" in known) and not others and any(record.values()):
            self._refuse_unknown_fields(known, record, place)
        self.left_out.update(others)
        if not text:
            self.left_out["empty"] += not others
        elif role is None:
            said = f"say who that is, as in --role '{speaker[:60]}=user'" if speaker else "fill it in"
            raise UsageError(
                f"{place}: the role {speaker[:60]!r} is neither the user's nor the assistant's. "
                f"Name another field with --role-field, or {said}."
            )
        else:
            user, time = as_id(known["user"]) if "user" in known else None, self.clock.read(known.get("time"), place)
            if not listed_in and "time" in known and time == (None, None):
                raise UsageError(f"{place}: this row has no time, so its place is unknown. Fill it in, or remove it.")
            yield Message(user, as_id(known.get("session")), listed_in, time, role, text)

    def _refuse_unknown_fields(self, known: Known, record: dict[str, Any], place: str) -> None:
        """A record may lack a field that others have, as an empty row does."""
        for meaning in ("text", "role"):
            if meaning not in known and meaning not in self.fields.used:
                names = ", ".join(repr(name[:40]) for name in list(record)[:12])
                raise UsageError(
                    f"{place}: no field holds a message's {meaning}. Name it with --{meaning}-field. "
                    f"The fields are {as_text(names)}."
                )


def _text_of(content: Any, others: list[str]) -> str:
    text = as_cell(content) if isinstance(content, str) else "\n".join(filter(None, _texts(content, others)))
    return text.replace("\r\n", "\n")


def _texts(content: Any, others: list[str]) -> Iterator[str]:
    """The texts in a message's content. What its other parts are is added to `others`."""
    for part in content if isinstance(content, list) else [content]:
        if not isinstance(part, dict):
            yield as_cell(part)
            continue
        kind = str(part.get("type") or part.get("content_type") or "")
        if "tool" in kind or "function" in kind:
            others.append("tool")
        elif "think" in kind or "reasoning" in kind:
            others.append("reasoning")
        elif isinstance(part.get("parts"), list):
            yield from _texts([inner for inner in part["parts"] if not isinstance(inner, list)], others)
        elif "text" in part:
            yield as_cell(part["text"].get("value") if isinstance(part["text"], dict) else part["text"])
        else:
            others.append("image" if "image" in kind else "file")
