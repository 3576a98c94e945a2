"""Process 1 of a bubblewrap sandbox. Run as a script, and kept to built-in modules so that it starts at once.

It hands the host a listening socket and the writable folders, waits for its orders, and starts the harness.
When it ends, the kernel ends every other process in the sandbox.
"""

# ruff: noqa: SIM105

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import os
import resource
import sys


def hand_over(control: _socket.socket, port: int, folders: list[str]) -> None:
    listener = _socket.socket()
    listener.bind(("127.0.0.1", port))
    listener.listen(1024)
    descriptors = [listener.detach(), *(os.open(folder, os.O_RDONLY) for folder in folders)]
    packed = b"".join(descriptor.to_bytes(4, sys.byteorder) for descriptor in descriptors)
    control.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, packed)])
    for descriptor in descriptors:
        os.close(descriptor)


def become_harness(command: list[str], environment: dict[str, str], rlimits: dict[str, int], user: int | None) -> None:
    try:  # where memory runs out, the kernel is to end the harness and not its sandbox
        os.write(os.open("/proc/self/oom_score_adj", os.O_WRONLY), b"1000")
    except OSError:
        pass
    for name, value in rlimits.items():
        hard = resource.getrlimit(getattr(resource, name))[1]
        capped = value if hard == resource.RLIM_INFINITY else min(value, hard)
        resource.setrlimit(getattr(resource, name), (capped, capped))
    if user is not None:
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
    os.nice(5)  # a busy harness must not keep the gateway from sending the next call
    for output in (1, 2) if os.isatty(0) else ():  # under --debug
        os.dup2(0, output)
    _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
    paths = [command[0]] if "/" in command[0] else [f"{path}/{command[0]}" for path in environment["PATH"].split(":")]
    try:
        os.execve(next((path for path in paths if os.access(path, os.X_OK)), command[0]), command, environment)
    except OSError as error:
        print(f"cannot start {command[0]}: {error.strerror}", flush=True)
        os._exit(127)


def main() -> None:
    control = _socket.socket(fileno=int(sys.argv[1]))
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)  # process 1 gets only those signals from inside that it handles
    os.set_inheritable(control.fileno(), False)
    hand_over(control, int(sys.argv[2]), sys.argv[3:])
    orders = marshal.loads(b"".join(iter(lambda: control.recv(1 << 16), b"")))
    harness = os.fork()
    if harness == 0:
        become_harness(*orders)
    while (ended := os.wait())[0] != harness:
        pass
    control.sendall(b"%d" % os.waitstatus_to_exitcode(ended[1]))
    os._exit(0)


if __name__ == "__main__":
    main()
