"""The nouns that every part shares. A `Task` has no field that could hold an answer."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

Delivery = Literal["batch", "stateful", "independent"]
SandboxName = Literal["bwrap", "docker", "none"]
Backend = Literal["openai", "anthropic", "mock", "builtin"]
Status = Literal["measured", "unmeasured"]
Failure = Literal["ingest", "time", "limit", "crash", "questions", "outputs", "cleanup"]
Settings = Mapping[str, JsonValue]

DEFAULT_DATASET = "locomo"


class Value(BaseModel):
    """A frozen value that is checked when it is made."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)


class Stored(Value):
    """A value that is a whole file. Each kind has its own format number, which rises when its meaning changes."""

    format: Literal[1] = 1


@dataclass(frozen=True)
class Turn:
    id: str
    speaker: str
    text: str
    caption: str | None


@dataclass(frozen=True)
class Session:
    id: str
    date: str
    turns: tuple[Turn, ...]


@dataclass(frozen=True)
class Conversation:
    speakers: tuple[str, ...]
    sessions: tuple[Session, ...]

    @property
    def turns(self) -> list[Turn]:
        return [turn for session in self.sessions for turn in session.turns]


@dataclass(frozen=True)
class Question:
    index: int
    question: str
    date: str | None = None  # when it is asked
    bare: str | None = None  # the question without what its presentation adds, if that adds anything


@dataclass(frozen=True)
class Task:
    """All that a harness may see."""

    id: str
    instruction: str
    conversation: Conversation
    questions: tuple[Question, ...]
    wants_a_phrase: bool = False  # its instruction asks for a short phrase as the answer


@dataclass(frozen=True)
class Hit:
    """Text that a memory recalled, with the ids of the turns or sessions that it says the text came from."""

    text: str
    ids: tuple[str, ...] = ()


class ServerProgram(Value):
    """A program that runs beside a memory, in its sandbox."""

    command: tuple[str, ...] = Field(min_length=1)
    ready: str | None = None  # an http:// or tcp:// address on loopback, which answers once the program is ready
    env: dict[str, str] = Field(default_factory=dict)


class Pin(Value):
    """A file that is known by its content."""

    url: str
    size: int = Field(ge=1)
    sha256: str


class SettingRule(Value):
    """The values that a setting may have."""

    choices: tuple[JsonValue, ...] = ()
    minimum: int | float | None = None
    maximum: int | float | None = None
    json_object: bool = False
    optional: bool = False  # it may also be empty


class Needs(Value):
    """What a harness or a memory cannot run without."""

    model: bool | str = False  # or the name of the setting that turns its use on
    embedding_model: bool | str = False
    services: tuple[str, ...] = ()
    sandbox: bool = False
    settings: dict[str, SettingRule] = Field(default_factory=dict)


_NPM_NAME = r"(@[a-zA-Z0-9][\w.-]*/[\w.-]+|[a-zA-Z0-9][\w.-]*)"
_VERSION = r"[0-9][a-zA-Z0-9.!+_-]{0,99}"
Version = Annotated[str, Field(pattern=f"^{_VERSION}$")]


class Environment(Stored):
    """environment.json: the versions that a harness ran with. Its patterns leave no room for an address or a path."""

    python: Version | None = None  # null in an image that has none
    pip: dict[Annotated[str, Field(pattern="^[a-z0-9][a-z0-9-]*$")], Version] = Field(default_factory=dict)
    # "a > b" is the copy of b that a keeps for itself. An alias has the version "npm:NAME@VERSION".
    npm: dict[
        Annotated[str, Field(pattern=f"^{_NPM_NAME}( > {_NPM_NAME})*$")],
        Annotated[str, Field(pattern=f"^(npm:{_NPM_NAME}@)?{_VERSION}$")],
    ] = Field(default_factory=dict)

    def versions(self) -> dict[str, str]:
        python = {"Python": self.python} if self.python else {}
        return python | self.pip | {f"{name} (npm)": version for name, version in self.npm.items()}

    def changes_to(self, other: "Environment") -> Iterator[str]:
        before, after = self.versions(), other.versions()
        for name in before | after:
            if before.get(name) != after.get(name):
                yield f"{name} {before.get(name, 'absent')} -> {after.get(name, 'absent')}"


@dataclass(frozen=True)
class SourceFile:
    content: bytes
    executable: bool = False


@dataclass(frozen=True)
class Harness:
    """A harness, read whole into memory, so that what is hashed is what runs."""

    name: str
    files: Mapping[str, SourceFile]
    kit: Mapping[str, SourceFile]
    answer: tuple[str, ...]
    prepare: tuple[str, ...] = ()
    cleanup: tuple[str, ...] = ()
    operations: int = 0  # the version of the operations that `answer` takes one at a time. With 0 it reads its files
    servers: tuple[ServerProgram, ...] = ()
    settings: Settings = field(default_factory=dict)
    answer_settings: tuple[str, ...] = ()  # those that `prepare` does not use
    search: Mapping[str, list[JsonValue]] = field(default_factory=dict)
    requirements: tuple[str, ...] = ()
    npm: tuple[str, ...] = ()
    recorded: Environment | None = None  # an earlier run's, whose versions of those packages are installed
    model_files: Mapping[str, Pin] = field(default_factory=dict)  # by their path under BENCHSEAL_MODELS
    python: str | None = None  # a version specifier, where the host's own Python will not do
    image: str | None = None
    needs_model: bool = False
    needs: Needs = field(default_factory=Needs)
    takes_memory: bool = False  # --memory has yet to choose one for it
    memory: str | None = None  # name and version of the memory under test
    bundled: bool = False  # every file is ours, so it may run where there is no sandbox

    @property
    def ingests(self) -> bool:
        """Whether it sees the conversation before any question, and leaves a state."""
        return bool(self.prepare or self.operations)


class RecalledHit(Value):
    """A hit as it is recorded."""

    ids: tuple[str, ...] = ()
    text: str | None = None  # None where it is, letter for letter, the conversation's passage for its one id
    cut: bool = False  # only the start of the text is kept


class QuestionTrace(Value):
    """What a harness says about its own work on one question."""

    recall_seconds: float | None = Field(None, ge=0)
    context_tokens: int | None = Field(None, ge=0)
    recalled: tuple[str, ...] = ()
    hits: tuple[RecalledHit, ...] | None = None  # all that a memory returned, best first. None if not recorded
    foreign: tuple[int, ...] = ()  # positions in `hits` of another conversation's text. No harness can set it
    problem: Literal["cut_off", "filtered", "too_long", "empty"] | None = None  # how the model failed on it


class Attempt(Stored):
    """How one trial of one task went. A harness's failure is measured; ours or a provider's is not."""

    task_id: str
    trial: int
    status: Status
    reason: str | None = None
    scope: str
    primed: bool = False  # `prepare` succeeded, here or in the run whose state was reused
    prepare_seconds: float | None = None
    answer_seconds: float | None = None
    failure: Failure | None = None  # the kind of the first failure that `reason` describes, if it is measured
    store_version: str | None = None  # what the memory's store_version() returned

    @property
    def ingest_failed(self) -> bool:
        return self.prepare_seconds is not None and not self.primed


@dataclass(frozen=True)
class Outputs:
    """What a harness wrote, by question index."""

    answers: Mapping[int, str] = field(default_factory=dict)
    retrieved: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    traces: Mapping[int, QuestionTrace] = field(default_factory=dict)
