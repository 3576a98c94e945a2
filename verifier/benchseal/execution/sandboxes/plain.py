"""No sandbox: an ordinary process with the contract's folders and variables. It can reach all that the user can."""

import asyncio
import os
import signal
import socket
import sys
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from shutil import rmtree

from benchseal.base.concurrency import first_of, to_the_end, within
from benchseal.execution.harness.runtime import Runtime, provide
from benchseal.execution.sandboxes.folders import collect, copy_state, staged, task_folder, without_paths
from benchseal.execution.sandboxes.protocol import Launch, Layout, Limits, Outcome, SandboxError
from benchseal.execution.sandboxes.watching import KILLED, Breach, Log, follow_answers, time_out
from benchseal.model import Environment, Harness, SandboxName

_INIT = Path(__file__).with_name("plain_init.py")


@asynccontextmanager
async def open_plain(harness: Harness, caps: Limits) -> AsyncIterator["Plain"]:
    if os.name != "posix":
        raise SandboxError("On Windows a harness runs only in Docker or WSL. Start Docker Desktop and try again.")
    runtime = provide(harness)
    with staged(harness) as staging:
        (staging / "bin").mkdir()
        for name, program in runtime.programs().items():
            (staging / "bin" / name).symlink_to(program)
        if runtime.node_modules:
            (staging / "node_modules").symlink_to(runtime.node_modules)
        yield Plain(staging, runtime, caps, has_servers=bool(harness.servers))


@dataclass(frozen=True)
class Plain:
    staging: Path
    runtime: Runtime
    caps: Limits
    has_servers: bool  # their ports are this machine's, so only one process at a time can have them
    name: SandboxName = "none"
    image: str | None = None
    # An attempt's state has one path, and without mounts only one process at a time can have a copy there.
    turns: dict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))

    @property
    def environment(self) -> Environment:
        return self.runtime.environment

    async def run(self, launch: Launch) -> Outcome:
        try:
            async with self.turns["" if self.has_servers else launch.scope], AsyncExitStack() as resources:
                return await self._run(launch, resources)
        except OSError as error:
            raise SandboxError(f"The harness's folders failed: {error.strerror}. Check the free disk space.") from error

    async def _run(self, launch: Launch, resources: AsyncExitStack) -> Outcome:
        own = self.staging / launch.scope
        resources.callback(rmtree, own, ignore_errors=True)
        for name in ("state", "out", "tmp"):
            (own / name).mkdir(parents=True)
        if launch.state_from:
            copy_state(launch.state_from, own / "state")
        port = 0
        if launch.door:
            door = await asyncio.get_running_loop().create_server(launch.door, "127.0.0.1", 0, backlog=1024)
            resources.callback(door.close)
            port = door.sockets[0].getsockname()[1]
        layout = Layout(
            harness=str(self.staging / "harness"),
            library=str(self.staging / "lib"),
            packages=str(self.runtime.packages or self.staging / "packages"),
            node_modules=str(self.staging / "node_modules"),
            models=str(self.runtime.models or self.staging / "models"),
            task=str(resources.enter_context(task_folder(launch, self.staging))),
            state=str(own / "state"),
            out=str(own / "out"),
            tmp=str(own / "tmp"),
            path=f"{self.staging / 'bin'}:{os.environ.get('PATH', os.defpath)}",
            gateway=f"http://127.0.0.1:{port}",
        )
        log = Log(self.caps.log)
        ending = await self._supervise(launch, layout, log)
        paths = {self.staging: "<staging>", self.runtime.prefix: "<python>", Path(layout.packages): "<packages>"}
        paths[self.runtime.node_modules or Path()] = "<node_modules>"
        return collect(launch, ending, without_paths(log.kept(), paths), own / "out", own / "state", self.caps)

    async def _supervise(self, launch: Launch, layout: Layout, log: Log) -> int | Breach:
        ours, theirs = socket.socketpair()
        report, closer = await asyncio.open_connection(sock=ours)
        with closing(closer):
            with theirs:
                transport, parent = await asyncio.get_running_loop().subprocess_exec(
                    lambda: _Process(log),
                    *(sys.executable, "-I", "-S", _INIT, str(theirs.fileno()), *launch.command),
                    cwd=layout.harness,
                    env=layout.environment(launch),
                    pass_fds=[theirs.fileno()],
                    stdin=launch.terminal or asyncio.subprocess.DEVNULL,
                    stderr=asyncio.subprocess.STDOUT,
                    start_new_session=True,
                )
            group = asyncio.ensure_future(report.readline())

            async def exit_code() -> int:
                await asyncio.shield(group)
                if not (line := await report.readline()):
                    raise SandboxError(KILLED)
                return int(line)

            async def end_group() -> None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(int(await group or transport.get_pid()), signal.SIGKILL)
                # A child that left the group may hold the pipe open for ever.
                await first_of(parent.silent.wait(), asyncio.sleep(1, result=True))
                with suppress(TimeoutError):
                    await within(1, parent.exited.wait())
                transport.close()

            try:
                watches = time_out(launch), log.flood(), follow_answers(launch, Path(layout.out))
                return await first_of(exit_code(), *watches)
            finally:
                await to_the_end(end_group())


class _Process(asyncio.SubprocessProtocol):
    def __init__(self, log: Log) -> None:
        self.log, self.exited, self.silent = log, asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.log.add(data)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.silent.set()

    def process_exited(self) -> None:
        self.exited.set()
