"""The operations that the memory harness takes, and its replies.

Runs keep their own copy of that harness, so a change to a name or a field here needs a new `Harness.operations`.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal

from benchseal.execution.sandboxes.protocol import Ending
from benchseal.model import Hit, Question, Session, Value

OWN_FOLDER = ".harness"  # the rest of the state folder is the memory's


@dataclass(frozen=True)
class Operation:
    name: ClassVar[str]


@dataclass(frozen=True)
class Open(Operation):
    """Start the servers and make the memory, with its saved variables if the state holds any. It comes first."""

    name = "open"
    will_save: bool = False


@dataclass(frozen=True)
class Retain(Operation):
    name = "retain"
    session: Session
    user: str


@dataclass(frozen=True)
class WaitReady(Operation):
    name = "wait_ready"
    user: str


@dataclass(frozen=True)
class Recall(Operation):
    name = "recall"
    question: str
    k: int
    user: str
    date: str | None = None


@dataclass(frozen=True)
class ForgetUser(Operation):
    name = "forget_user"
    user: str


@dataclass(frozen=True)
class ForgetSession(Operation):
    name = "forget_session"
    user: str
    session_id: str


@dataclass(frozen=True)
class Cleanup(Operation):
    name = "cleanup"
    user: str


@dataclass(frozen=True)
class Ingest(Operation):
    """Retain so many sessions of the task's conversation, and wait until they can be recalled."""

    name = "ingest"
    sessions: int
    user: str


@dataclass(frozen=True)
class Save(Operation):
    """Pickle the memory's variables into the state. With `keep_files`, later changes to its files are undone."""

    name = "save"
    keep_files: bool


@dataclass(frozen=True)
class Ask(Operation):
    """Recall for one of so many questions, and hand the hits to the reader. It is done before the reader may be."""

    name = "ask"
    question: Question
    questions: int
    user: str


@dataclass(frozen=True)
class FinishAnswers(Operation):
    """Wait for the reader and save its answers. It fails if any question did."""

    name = "finish_answers"


class Description(Value):
    """What a memory can do."""

    methods: frozenset[str] = frozenset()
    with_user: frozenset[str] = frozenset()  # the methods that name `user`
    concurrent: bool = False
    store_version: str | None = None


Cause = Literal["raised", "nonsense", "no_reply", "died"]


@dataclass(frozen=True)
class Reply:
    cause: Cause | None = None  # why the operation is not done
    message: str = ""
    ours: bool = False  # the failure is benchseal's, so it says nothing about the memory
    seconds: float = 0
    hits: tuple[Hit, ...] = ()
    left_out: tuple[str, ...] = ()  # the variables that `Save` could not pickle
    recall_failed: bool = False  # in an `Ask`, which is done all the same
    was_interrupted: bool = False
    ending: Ending | None = None  # of a process that has died

    @property
    def status(self) -> Literal["done", "failed", "unknown"]:
        return "done" if not self.cause else "failed" if self.cause in ("raised", "nonsense") else "unknown"
