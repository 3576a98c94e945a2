"""Process 1 of a container. When its input closes it ends, and the kernel ends every other process in there."""

# ruff: noqa: PTH123, PTH208

import _signal  # type: ignore[import-not-found]
import marshal
import os
import resource
import select
import sys
import time

from ...answer_count import count_answers
from ...wire import frames
from .files import receive_folder, send_outputs, send_state
from .link import receive, send
from .relay import Relay

_PR_SET_DUMPABLE = 4


def keep_harness_out() -> None:
    """The harness is the same user. This keeps it from our streams and our memory, and from interrupting us."""
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    try:
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    except (ImportError, OSError):
        pass  # the driver does not trust us either way


def become_harness(command: list[str], environment: dict[str, str], memory: int, log: int) -> None:
    for source, target in ((os.open(os.devnull, os.O_RDONLY), 0), (log, 1), (log, 2)):
        os.dup2(source, target)
    _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
    try:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
        os.execvpe(command[0], command, environment)
    except OSError as error:
        os.write(2, f"cannot start {command[0]}: {error.strerror}\n".encode())
    finally:
        os._exit(127)


def resident_bytes() -> int:
    total = 0
    for name in os.listdir("/proc"):
        try:
            if name.isdigit() and name != "1":
                with open(f"/proc/{name}/status", "rb") as status:
                    total += sum(int(line.split()[1]) for line in status if line.startswith((b"RssAnon", b"RssShmem")))
        except OSError:
            continue
    return total * 1024


def exit_code(harness: int) -> bytes | None:
    while (ended := os.waitpid(-1, os.WNOHANG))[0]:
        if ended[0] == harness:
            return b"%d" % os.waitstatus_to_exitcode(ended[1])
    return None


def supervise(harness: int, log: int, relay: Relay, memory: int, out: bytes) -> bytes:
    child_ended, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    _signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    _signal.signal(_signal.SIGCHLD, lambda *_: None)
    for descriptor in (0, log, child_ended):
        relay.poll.register(descriptor, select.POLLIN)
    checked = time.monotonic()
    while (ending := exit_code(harness)) is None:
        for descriptor, events in relay.poll.poll(250):
            if descriptor == child_ended:
                os.read(child_ended, 4096)
            elif descriptor == log:
                send(frames.LOG, os.read(log, frames.CHUNK_BYTES))
            elif descriptor != 0:
                relay.from_harness(descriptor, events)
            elif (frame := receive())[0] == frames.STOP:
                return b"%d" % -_signal.SIGKILL
            else:
                relay.from_driver(*frame)
        if time.monotonic() - checked >= 0.25:
            checked = time.monotonic()
            if resident_bytes() > memory:
                return frames.OUT_OF_MEMORY
            send(frames.ANSWERED, number=count_answers(out))
    return ending


def end_all_processes() -> None:
    try:
        os.kill(-1, _signal.SIGKILL)
        while True:
            os.wait()
    except (ProcessLookupError, ChildProcessError):
        pass


def main() -> None:
    if os.getpid() != 1:
        sys.exit("This must be process 1 of a container.")
    keep_harness_out()
    if not select.select([0], [], [], 120)[0]:
        sys.exit("No orders came.")
    orders = marshal.loads(b"".join(content for _, _, content in iter(receive, (frames.END, 0, b""))))
    receive_folder(orders["state"])
    relay, (log, harness_log) = Relay(orders["port"], select.poll()), os.pipe()
    send(frames.STARTED)
    if (harness := os.fork()) == 0:
        become_harness(orders["command"], orders["environment"], orders["memory"], harness_log)
    ending = supervise(harness, log, relay, orders["memory"], orders["out"])
    end_all_processes()
    os.close(harness_log)
    while printed := os.read(log, frames.CHUNK_BYTES):
        send(frames.LOG, printed)
    send(frames.ENDED, ending)
    send_outputs(orders["out"], orders["outputs"], orders["output_limit"])
    if orders["keep_state"]:
        send_state(orders["state"])
    while True:  # until the driver has read it all, and removes the container
        receive()
