"""What a harness is given: the conversation, the questions and the settings, read from BENCHSEAL_TASK."""

# ruff: noqa: PTH113, PTH118, PTH123  (pathlib is slow to import)

from __future__ import annotations

import json
import os
import re

from kit.values import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path
    from typing import Any

DECLINE = "Not mentioned in the conversation"
USER, ASSISTANT = "user", "assistant"  # the speakers of a chat with an assistant
ROLES = frozenset({USER, ASSISTANT})

_bare_forms: dict[str, str] = {}  # of the questions that have been read


class Turn(Value):
    id: str
    speaker: str
    text: str
    caption: str | None = None  # describes the image that came with the turn


class Session(Value):
    id: str
    date: str
    turns: tuple[Turn, ...]


class Conversation(Value):
    speakers: tuple[str, ...]
    sessions: tuple[Session, ...]


class Question(Value):
    index: int
    question: str
    date: str | None = None  # when it is asked, if the task says


def load_conversation() -> Conversation:
    document = json.loads(_read("conversation.json"))
    return Conversation(tuple(document["speakers"]), tuple(map(session_from, document["sessions"])))


def load_questions() -> list[Question]:
    """Not available during `prepare`."""
    return list(map(question_from, json.loads(_read("questions.json"))))


def load_settings() -> dict[str, Any]:
    """The defaults of harness.toml with `--set` applied. A prompt setting holds the text of its file."""
    settings: dict[str, Any] = json.loads(_read("settings.json"))
    return settings


def load_instruction() -> str:
    return _read("instruction.md")


def wants_a_phrase() -> bool:
    """Whether the task asks for a short phrase as the answer."""
    return os.path.isfile(_path("task.json")) and bool(json.loads(_read("task.json"))["wants_a_phrase"])


def model_name() -> str | None:
    """The run's language model, if it has one."""
    return os.environ.get("BENCHSEAL_MODEL") or None


def state_folder() -> Path:
    """Where `prepare` leaves files for `answer`."""
    from pathlib import Path

    return Path(os.environ["BENCHSEAL_STATE"])


def bare_question(question: str) -> str:
    """The question without the instruction or the options that a presentation adds. Search with this."""
    if question not in _bare_forms and "BENCHSEAL_TASK" in os.environ and os.path.isfile(_path("questions.json")):
        load_questions()
    return _bare_forms.setdefault(question, question)


def render_turn(turn: Turn, date: str | None = None) -> str:
    """One line of transcript. Give the session's date when the turn is shown without its session."""
    when = f"[{date}] " if date else ""
    image = f" [shares an image: {turn.caption}]" if turn.caption else ""
    return f"{when}{turn.speaker}: {turn.text}{image}"


def render_session(session: Session) -> str:
    return "\n".join([f"Session {session.id}, {session.date}", *map(render_turn, session.turns)])


def render_conversation(conversation: Conversation) -> str:
    return "\n\n".join(map(render_session, conversation.sessions))


def fill(prompt: str, /, **values: str) -> str:
    """Replace each `{name}` that has a value. Other braces stay, in the prompt and in the values."""
    return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), prompt)


def _read(name: str) -> str:
    with open(_path(name), encoding="utf-8") as file:
        return file.read()


def _path(name: str) -> str:
    return os.path.join(os.environ["BENCHSEAL_TASK"], name)


def question_from(row: dict[str, Any]) -> Question:
    _bare_forms[row["question"]] = row.get("bare") or row["question"]
    return Question(row["index"], row["question"], row.get("date"))


def session_from(session: dict[str, Any]) -> Session:
    turns = (Turn(turn["id"], turn["speaker"], turn["text"], turn.get("caption")) for turn in session["turns"])
    return Session(session["id"], session["date"], tuple(turns))
