"""history.jsonl: every operation that a memory was given, and what was seen of its files and its model calls."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import Field

from benchseal import limits
from benchseal.base import storage
from benchseal.base.invented.values import squeezed
from benchseal.base.textfiles import read_bytes
from benchseal.model import Stored, Value

FILE = "history.jsonl"

Operation = Literal[
    "start",
    "retain",
    "wait_ready",
    "recall",
    "forget_user",
    "forget_session",
    "cleanup",
    "stop",
    "kill",
    "scan",  # of the state folder
    "request",  # that the memory sent to a model
    "end",  # of a scenario: `failed` if the memory cut it short, `unknown` if something else did
]
Outcome = Literal["done", "failed", "unknown"]
ModelKind = Literal["chat", "embedding"]


class Fact(Value):
    """An invented sentence. It is asked for with its `cue`, the words that come before its value."""

    cue: str
    value: str = Field(min_length=6, pattern="^[A-Za-z]+$")

    @property
    def text(self) -> str:
        return f"{self.cue} {self.value}."


def values_in(text: str, values: Iterable[str]) -> list[str]:
    """The facts' values that the text holds, whatever their case and spacing."""
    content = squeezed(text)
    return [value for value in values if squeezed(value) in content]


class Abilities(Value):
    """What a memory's class offers, and where it keeps its data."""

    users: bool = False  # both `retain` and `recall` name `user`
    wait_ready: bool = False
    forget_user: bool = False
    forget_session: bool = False
    cleanup: bool = False
    concurrent: bool = False
    remote: bool = False  # it is given a service
    models: bool = False  # it is given a model to call
    store_version: str | None = None


class Fault(Value):
    """How the gateway fails the calls of one write."""

    model: ModelKind
    malformed: bool = False  # the call succeeds, with a reply that is of no use
    after: int = 0  # so many calls are served first


class Place(Value):
    """Where in the state some values were found."""

    file: str
    table: str | None = None
    live: bool  # a text file or a row, and not bytes such as a free page or a write-ahead log
    values: tuple[str, ...]


class Event(Stored):
    """One line of the history. Events are numbered within their scenario, in the order in which they ended."""

    scenario: str
    number: int = Field(ge=0)
    operation: Operation
    outcome: Outcome = "done"
    error: str | None = None
    user: str | None = None

    abilities: Abilities | None = None  # start
    session: str | None = None  # retain, forget_session
    facts: tuple[Fact, ...] = ()  # retain
    simultaneous: bool = False  # retain
    fault: Fault | None = None  # retain and wait_ready, if a call was really failed
    question: str | None = None  # recall
    hits: tuple[str, ...] = ()  # recall
    files: int = 0  # scan
    places: tuple[Place, ...] = ()  # scan
    model: ModelKind | None = None  # request
    values: tuple[str, ...] = ()  # request

    def line(self) -> bytes:
        return storage.to_compact_json({"format": self.format, **self.model_dump(exclude_defaults=True)}) + b"\n"


def read_history(path: Path) -> list[Event]:
    lines = read_bytes(path, limits.RESULTS_BYTES).splitlines()
    return [storage.parse(line, Event, f"Line {number} of {path}") for number, line in enumerate(lines, 1)]
