"""What every sandbox does: run one command of one harness, and leave no process behind."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from pathlib import Path
from typing import Protocol

from benchseal import limits
from benchseal.errors import BenchsealError
from benchseal.model import Environment, SandboxName

OUTPUT_FILES = ("answers.json", "retrieved.json", "trace.json")
GATEWAY = "{gateway}"  # in a variable's value: the gateway's origin as the sandbox sees it
USER_NAME = "harness"
GATEWAY_PORT = 8484  # in sandboxes that have a network of their own

Door = Callable[[], asyncio.BaseProtocol]
"""Makes the server side of one connection to the gateway."""


class SandboxError(BenchsealError):
    """The sandbox itself failed. That is our failure, so the attempt is unmeasured."""


class WorkerLostError(SandboxError):
    """A cluster's worker took along a command that is not `repeatable`. Its work can be begun again."""


@dataclass(frozen=True)
class Limits:
    memory: int = limits.MEMORY_BYTES
    processes: int = limits.PROCESSES
    output: int = limits.OUTPUT_BYTES
    state: int = limits.STATE_BYTES
    tmp: int = limits.TMP_BYTES
    log: int = limits.LOG_BYTES


@dataclass(frozen=True)
class Launch:
    """One command to run."""

    command: tuple[str, ...]
    task_files: Mapping[str, bytes]
    scope: str  # the same for all launches of one attempt
    deadline: Callable[[], Awaitable[None]]  # counts the time while it is awaited, and returns when none is left
    variables: Mapping[str, str] = field(default_factory=dict)
    door: Door | None = None
    state_from: Path | None = None  # the state starts as a copy of this folder
    state_to: Path | None = None  # a new folder for the state that the command leaves
    answered: Callable[[int], None] = lambda _: None  # is told now and then how many answers it has written
    terminal: int | None = None  # a pseudo-terminal for its input and output, under bubblewrap or with no sandbox
    repeatable: bool = True  # it needs nothing but this, so it can start again on another worker


class Ending(StrEnum):
    """The ways in which a command can end."""

    CLEAN = auto()
    CRASHED = auto()
    REPORTED = auto()  # its exit code says that the model or the memory under test failed
    KILLED = auto()  # by a signal that may have come from outside
    TIMED_OUT = auto()
    OVER_LIMIT = auto()
    BAD_FILES = auto()  # it exited cleanly, but left outputs or a state that cannot be used


@dataclass(frozen=True)
class Outcome:
    """What became of a command. `failure` completes the sentence "The harness ...", and is None after a clean exit."""

    failure: str | None
    outputs: Mapping[str, bytes]
    log: bytes
    ending: Ending = Ending.CLEAN

    def spoiled(self, fault: str | None) -> "Outcome":
        """The outcome with a fault in its files, unless it has failed already."""
        return replace(self, failure=fault, ending=Ending.BAD_FILES) if fault and not self.failure else self


class Sandbox(Protocol):
    """A place that is set up for one harness. Cancelling `run` ends the command and all its children."""

    @property
    def name(self) -> SandboxName: ...

    @property
    def image(self) -> str | None:
        """The digest of the container image, where there is one."""

    @property
    def environment(self) -> Environment: ...

    async def run(self, launch: Launch) -> Outcome: ...


@dataclass(frozen=True)
class Layout:
    """Where things are, as the harness sees them. The defaults hold in every real sandbox."""

    harness: str = "/benchseal/harness"
    library: str = "/benchseal/lib"  # holds kit/
    packages: str = "/benchseal/packages"
    node_modules: str = "/benchseal/node_modules"  # beside the harness, where Node's `import` looks
    models: str = "/benchseal/models"
    task: str = "/benchseal/task"
    state: str = "/benchseal/state"
    out: str = "/benchseal/out"
    tmp: str = "/tmp"
    path: str = "/benchseal/bin:/usr/local/bin:/usr/bin:/bin"
    gateway: str = f"http://127.0.0.1:{GATEWAY_PORT}"

    def environment(self, launch: Launch) -> dict[str, str]:
        """The harness's whole environment. Nothing of the host's is passed on."""
        return {
            "PATH": f"{self.path}:{self.packages}/bin:{self.node_modules}/.bin",
            "HOME": self.tmp,
            "USER": USER_NAME,
            "TMPDIR": self.tmp,
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "PYTHONPATH": f"{self.library}:{self.packages}",
            "PYTHONHASHSEED": "0",
            "PYTHONUTF8": "1",
            "PYTHONUNBUFFERED": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "NODE_PATH": self.node_modules,
            "BENCHSEAL_TASK": self.task,
            "BENCHSEAL_STATE": self.state,
            "BENCHSEAL_OUT": self.out,
            "BENCHSEAL_MODELS": self.models,
            "BENCHSEAL_SCOPE": launch.scope,
            **{name: value.replace(GATEWAY, self.gateway) for name, value in launch.variables.items()},
        }
