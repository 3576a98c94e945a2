"""The Linux sandbox. The gateway listens on a socket made inside it, so it needs no way out at all."""

import asyncio
import io
import marshal
import os
import re
import secrets
import signal
import socket
import struct
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from benchseal.base.concurrency import first_of, to_the_end
from benchseal.execution.harness.runtime import Runtime, provide
from benchseal.execution.sandboxes.bubblewrap.mounts import INIT, SAME_USER, Bwrap, find_bwrap, view
from benchseal.execution.sandboxes.folders import account_files, collect, copy_state, staged, task_folder, without_paths
from benchseal.execution.sandboxes.protocol import GATEWAY_PORT, Launch, Layout, Limits, Outcome, SandboxError
from benchseal.execution.sandboxes.watching import KILLED, Breach, Log, follow_answers, out_of_memory, time_out
from benchseal.model import Environment, Harness, SandboxName

_UNUSED_USERS = range(30_000, 60_000)
_RESIDENT_KB = re.compile(rb"^Rss(?:Anon|Shmem):\s+(\d+)", re.MULTILINE)
_THREADS = re.compile(rb"^Threads:\s+(\d+)", re.MULTILINE)


@asynccontextmanager
async def open_bubblewrap(harness: Harness, caps: Limits, private: Collection[Path]) -> AsyncIterator["Bubblewrap"]:
    bwrap, runtime = find_bwrap(), provide(harness)
    with staged(harness) as staging:
        yield Bubblewrap(bwrap, view(staging, runtime, private, caps), staging, runtime, caps)


@dataclass(frozen=True)
class _Handles:
    """The host's ways into a sandbox. The folders stay readable after its last process is gone."""

    init_pid: int
    listener: socket.socket
    state: Path
    out: Path
    proc: Path


@dataclass(frozen=True)
class Bubblewrap:
    bwrap: Bwrap
    mounts: list[str]
    staging: Path
    runtime: Runtime
    caps: Limits
    name: SandboxName = "bwrap"
    image: str | None = None

    @property
    def environment(self) -> Environment:
        return self.runtime.environment

    async def run(self, launch: Launch) -> Outcome:
        try:
            with ExitStack() as resources:
                return await self._run(launch, resources)
        except OSError as error:
            raise SandboxError(
                f"The sandbox failed: {error.strerror}. Check the free disk space and memory."
            ) from error

    async def _run(self, launch: Launch, resources: ExitStack) -> Outcome:
        control, theirs = map(resources.enter_context, socket.socketpair())
        control.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        control.setblocking(False)
        user = secrets.choice(_UNUSED_USERS) if self.bwrap.switches_user else None
        task = resources.enter_context(task_folder(launch, self.staging))
        with ExitStack() as pipes:
            etc = {name: pipes.enter_context(_piped(text)) for name, text in account_files(user or SAME_USER).items()}
            process = await self._start(task, etc, theirs, launch.terminal)
        theirs.close()
        assert process.stdout
        log, handles, ending = Log(self.caps.log), None, None
        following = asyncio.ensure_future(log.follow(process.stdout))
        try:
            if handles := await _receive_handles(control, resources):
                ending = await self._supervise(launch, control, handles, log, user)
        finally:
            if process.returncode is None and not isinstance(ending, int):
                with suppress(ProcessLookupError):
                    os.kill(handles.init_pid if handles else process.pid, signal.SIGKILL)
            control.close()
            # bwrap outlives process 1, which outlives every other process of the sandbox.
            await to_the_end(asyncio.gather(process.wait(), following))
        printed = without_paths(log.kept(), {self.runtime.prefix: "<python>", self.staging: "<staging>"})
        if handles is None:
            raise SandboxError(
                f"bubblewrap failed: {printed.decode(errors='replace').strip()}. Run `benchseal doctor`."
            )
        if ending is None:
            raise SandboxError(KILLED)
        return collect(launch, ending, printed, handles.out, handles.state, self.caps)

    async def _start(
        self, task: Path, etc: dict[str, int], control: socket.socket, terminal: int | None
    ) -> asyncio.subprocess.Process:
        inside = Layout()
        return await asyncio.create_subprocess_exec(
            *self.bwrap.command,
            *self.mounts,
            *("--ro-bind", str(task), inside.task),
            *(word for name, pipe in etc.items() for word in ("--perms", "0644", "--file", str(pipe), f"/etc/{name}")),
            *("--remount-ro", "/"),
            *(str(self.runtime.python), "-I", "-S", INIT),
            *(str(control.fileno()), str(GATEWAY_PORT), inside.state, inside.out, "/proc"),
            env={},  # --clearenv would come too late: a key would stay readable in /proc
            pass_fds=[control.fileno(), *etc.values()],
            stdin=terminal or asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            start_new_session=True,
        )

    async def _supervise(
        self, launch: Launch, control: socket.socket, handles: _Handles, log: Log, user: int | None
    ) -> int | Breach | None:
        loop = asyncio.get_running_loop()
        if launch.state_from:
            copy_state(launch.state_from, handles.state, user)
        door = await loop.create_server(launch.door, sock=handles.listener, backlog=1024) if launch.door else None
        if not door:
            handles.listener.close()
        try:
            orders = (list(launch.command), Layout().environment(launch), self._rlimits(), user)
            await loop.sock_sendall(control, marshal.dumps(orders))
            control.shutdown(socket.SHUT_WR)
            watches = time_out(launch), log.flood(), self._overuse(handles.proc), follow_answers(launch, handles.out)
            return await first_of(_exit_code(control), *watches)
        except ConnectionError:
            return None
        finally:
            if door:
                door.close()

    def _rlimits(self) -> dict[str, int]:
        rlimits = {"RLIMIT_DATA": self.caps.memory, "RLIMIT_CORE": 0}
        # Before Linux 5.14 this limit counts the user's processes outside the sandbox too.
        kernel = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
        if self.bwrap.switches_user or kernel >= (5, 14):
            rlimits["RLIMIT_NPROC"] = self.caps.processes
        return rlimits

    async def _overuse(self, proc: Path) -> Breach:
        """The kernel's limit on memory is for each process, so the sum is watched from here. Process 1 is ours."""
        while True:
            await asyncio.sleep(0.25)
            processes = set(filter(str.isdigit, os.listdir(proc))) - {"1"}  # noqa: PTH208
            statuses = b"".join(_status(f"{proc}/{name}/status") for name in processes)
            if sum(map(int, _RESIDENT_KB.findall(statuses))) * 1024 > self.caps.memory:
                return out_of_memory(self.caps)
            if sum(map(int, _THREADS.findall(statuses))) > self.caps.processes:
                return Breach(f"started more than {self.caps.processes} processes and threads")


@contextmanager
def _piped(content: bytes) -> Iterator[int]:
    """For a few bytes. Files on disk would pile up, as each sandbox may have a user of its own."""
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb"):
        with os.fdopen(writing, "wb") as pipe:
            pipe.write(content)
        yield reading


def _status(path: str) -> bytes:
    """Without pathlib and a buffer, which cost more than the reading when dozens of sandboxes are watched."""
    try:
        with io.FileIO(path) as file:
            return file.readall()
    except OSError:
        return b""


async def _exit_code(control: socket.socket) -> int | None:
    """None if process 1 ended first. The kernel lets no signal from inside the sandbox end it."""
    report = await asyncio.get_running_loop().sock_recv(control, 16)
    return int(report) if re.fullmatch(rb"-?\d+", report) else None


async def _receive_handles(control: socket.socket, resources: ExitStack) -> _Handles | None:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(control, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(control)
    _, extras, _, _ = control.recvmsg(1, 256, socket.MSG_CMSG_CLOEXEC)
    received = {kind: data for _, kind, data in extras}
    if socket.SCM_RIGHTS not in received:
        return None
    listener, *folders = struct.unpack("4i", received[socket.SCM_RIGHTS])
    for descriptor in folders:
        resources.callback(os.close, descriptor)
    pid = struct.unpack("3i", received[socket.SCM_CREDENTIALS])[0]
    paths = (Path(f"/proc/self/fd/{descriptor}") for descriptor in folders)
    return _Handles(pid, resources.enter_context(socket.socket(fileno=listener)), *paths)
