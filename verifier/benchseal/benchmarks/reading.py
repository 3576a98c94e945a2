"""What every benchmark reads its files with: the files themselves, and a list of all that is odd or wrong in them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from benchseal.base.textfiles import as_text
from benchseal.errors import UsageError
from benchseal.model import Conversation, Session

Severity = Literal["fault", "warning", "note"]
"""A fault stops the data from loading, a warning affects a score, and a note is harmless."""

UNDATED = "an unknown date"  # of a session for which the data gives none

TASK_NAME = re.compile(r"\w[\w.-]{0,99}")
_USUAL_ROLES = ("user", "assistant")
_KINDS: dict[type, str] = {str: "text", list: "a list", dict: "an object"}


class Files(Protocol):
    """A dataset's JSON files. Each is fetched if need be, and checked against its pin, when it is opened."""

    @property
    def dataset(self) -> str: ...

    @property
    def names(self) -> Sequence[str]: ...

    def document(self, name: str) -> Any: ...

    def items(self, name: str) -> Iterator[Any]:
        """The items of a list, one at a time. There are none if the file holds anything else."""


@dataclass(frozen=True)
class Remark:
    severity: Severity
    code: str
    place: str
    message: str


@dataclass
class Remarks:
    """Lint lists every remark. Any other command gives `refuse`, the data's name, and stops at the first fault."""

    refuse: str | None = None
    listed: list[Remark] = field(default_factory=list)
    _tasks: set[str] = field(default_factory=set)

    def add(self, severity: Severity, code: str, place: str, message: str) -> None:
        if self.refuse is None:
            self.listed.append(Remark(severity, code, place, message))
        elif severity == "fault":
            raise UsageError(f"{self.refuse}: {place} {message}. `benchseal data lint` lists every fault.")

    def fault(self, place: str, message: str) -> None:
        self.add("fault", "malformed", place, message)

    def need(self, raw: Any, name: str, kind: type, place: str, *, may_be_empty: bool = False) -> Any:
        """The field, or an empty value of its kind so that reading can go on to the next fault."""
        value = raw.get(name) if isinstance(raw, dict) else None
        if not isinstance(value, kind):
            self.fault(place, f"needs '{name}', as {_KINDS[kind]}")
            return kind()
        if not value and not may_be_empty:
            self.fault(place, f"'{name}' is empty")
        return as_text(value) if kind is str else value

    def answer(self, raw: dict[str, Any], name: str, place: str, whose: str) -> str:
        if not isinstance(raw.get(name), str | int | float) or not as_text(raw[name]).strip():
            self.fault(place, f"{whose} needs '{name}', as text")
        elif not isinstance(raw[name], str):
            self.add("note", "number-as-answer", place, "the answer is a number, read as text")
        return as_text(raw.get(name))

    def message(self, raw: Any, place: str) -> tuple[str, str]:
        """The role and the text of one message in a chat with an assistant."""
        if isinstance(raw, dict) and raw.get("role") in _USUAL_ROLES and isinstance(raw.get("content"), str):
            return raw["role"], as_text(raw["content"])  # a dataset has up to millions, and nearly all are like this
        role = self.need(raw, "role", str, place).strip().lower()
        if role not in (*_USUAL_ROLES, "system", "tool", ""):
            self.add("warning", "unknown-role", place, f"{role!r} counts as neither the user nor the assistant")
        return role, self.need(raw, "content", str, place, may_be_empty=True)

    def is_new_task(self, name: str, called: str, place: str) -> bool:
        """A task's name becomes the name of a folder, also on systems that ignore letter case."""
        if name and not TASK_NAME.fullmatch(name):
            self.fault(place, f"{called} may hold only letters, digits, '.', '_' and '-'")
        elif name.casefold() in self._tasks:
            self.fault(place, f"{called} {name} is used twice")
        elif name:
            self._tasks.add(name.casefold())
            return True
        return False


def assistant_chat(sessions: Sequence[Session]) -> Conversation:
    """Its speakers are sorted so that the user comes first, whoever spoke first."""
    speakers = sorted({turn.speaker for session in sessions for turn in session.turns}, reverse=True)
    return Conversation(tuple(speakers), tuple(sessions))
