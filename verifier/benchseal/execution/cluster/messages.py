"""What the driver and its workers tell each other. The driver's messages are pickled, as all Dask's tasks are.

A worker's are JSON, and are checked.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import ConfigDict, ValidationError

from benchseal.execution.sandboxes.protocol import Limits, Outcome
from benchseal.execution.sandboxes.wire.stream import Wire, WireError
from benchseal.model import Environment, Harness, SandboxName, Value

V = TypeVar("V", bound=Value)
TOKEN_CHARACTERS = 32


@dataclass(frozen=True)
class Ticket:
    """Lets a worker connect to the driver once. It is all that passes through the scheduler."""

    host: str
    port: int
    token: str


@dataclass(frozen=True)
class Assignment:
    """What a worker is told once for each run."""

    sandbox: SandboxName
    harness: Harness
    caps: Limits
    private: tuple[Path, ...]


@dataclass(frozen=True)
class Orders:
    """The part of a launch that can travel. The state follows it."""

    command: tuple[str, ...]
    task_files: Mapping[str, bytes]
    scope: str
    variables: Mapping[str, str]
    has_door: bool
    keeps_state: bool


class Ready(Value):
    """The answer to an assignment."""

    image: str | None = None
    environment: Environment = Environment()
    problem: str | None = None


class Finished(Value):
    """The answer to orders. The state follows it, if there is one."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    problem: str = ""  # the worker's own, so the attempt is unmeasured
    outcome: Outcome | None = None
    has_state: bool = False


async def receive_value(wire: Wire, kind: type[V], limit: int) -> V:
    try:
        return kind.model_validate_json(await wire.receive_message(limit))
    except ValidationError as error:
        raise WireError("it sent something unexpected") from error
