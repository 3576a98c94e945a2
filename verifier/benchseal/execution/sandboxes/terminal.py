"""Show a sandbox's commands on the user's terminal. They get a pseudo-terminal, and never the real one."""

import asyncio
import codecs
import os
import re
import sys
import termios
import tty
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from select import select
from typing import NoReturn

from benchseal import limits
from benchseal.base.concurrency import first_of
from benchseal.base.console import printable, say
from benchseal.execution.sandboxes.protocol import Ending, Launch, Outcome, Sandbox
from benchseal.execution.sandboxes.watching import Log, last_words
from benchseal.model import Environment, SandboxName

_KEYBOARD, _END_OF_INPUT = 0, b"\x04"
_POLL_SECONDS = 0.02  # the event loop cannot watch an input that is a file
_HARMLESS = re.compile(r"([\a\b\r]|\x1b\[[0-9;]*m)")  # what line editing and colours need


@contextmanager
def on_terminal(sandbox: Sandbox, variables: Mapping[str, str], rename: Callable[[str], str]) -> Iterator[Sandbox]:
    """For one command at a time. What it prints goes through `rename`."""
    with ExitStack() as resources:
        ours, theirs = os.openpty()
        for descriptor in (ours, theirs):
            resources.callback(os.close, descriptor)
        os.set_blocking(ours, False)
        if os.isatty(_KEYBOARD):
            termios.tcsetwinsize(theirs, termios.tcgetwinsize(_KEYBOARD))
            resources.callback(termios.tcsetattr, _KEYBOARD, termios.TCSAFLUSH, termios.tcgetattr(_KEYBOARD))
            tty.setcbreak(_KEYBOARD)  # Ctrl-C still reaches us, and ends the run
        yield _OnTerminal(sandbox, ours, theirs, variables, rename, sandbox.name, sandbox.environment)


@dataclass(frozen=True)
class _OnTerminal:
    sandbox: Sandbox
    ours: int
    theirs: int
    variables: Mapping[str, str]
    rename: Callable[[str], str]
    name: SandboxName
    environment: Environment
    image: str | None = None

    async def run(self, launch: Launch) -> Outcome:
        log, decoder = Log(limits.LOG_BYTES), codecs.getincrementaldecoder("utf-8")("replace")

        def show() -> bool:
            if not select([self.ours], [], [], 0)[0]:
                return False
            text = self.rename(decoder.decode(os.read(self.ours, 1 << 16))).replace("\r\n", "\n")
            log.add(text.encode(errors="replace"))
            parts = enumerate(_HARMLESS.split(text))
            print(
                *(part if n % 2 else printable(part) for n, part in parts), sep="", end="", file=sys.stderr, flush=True
            )
            return True

        async def relay() -> NoReturn:
            while True:
                self._pass_keys()
                await asyncio.sleep(0 if show() else _POLL_SECONDS)

        say(f"$ {' '.join(launch.command)}")
        variables = {**launch.variables, "TERM": "dumb", **self.variables}
        shown = replace(launch, terminal=self.theirs, variables=variables)
        outcome = await first_of(self.sandbox.run(shown), relay())
        while show():
            pass
        crashed = outcome.ending in (Ending.CRASHED, Ending.REPORTED, Ending.KILLED)
        failure = f"{outcome.failure}{last_words(log.kept())}" if crashed else outcome.failure
        return replace(outcome, failure=failure, log=outcome.log + log.kept())

    def _pass_keys(self) -> None:
        """An input that has ended says so again and again, so that no prompt waits for ever."""
        if select([_KEYBOARD], [], [], 0)[0]:
            with suppress(OSError):
                os.write(self.ours, os.read(_KEYBOARD, 1024) or _END_OF_INPUT)
