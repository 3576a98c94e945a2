"""The parent of a harness that has no sandbox. Run as a script, and kept to built-in modules so that it starts at once.

It reports the harness's process group and then its exit code, a line each. With no exit code, it was itself killed.
"""

# ruff: noqa: PTH123

import _signal  # type: ignore[import-not-found]
import os
import sys

_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """On Linux, a process that has left the harness's group, as a daemon does, becomes ours when its parent ends."""
    try:
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    except (ImportError, OSError, AttributeError):
        pass


def end_orphans() -> None:
    try:
        while True:
            with open(f"/proc/self/task/{os.getpid()}/children") as children:
                for child in children.read().split():
                    os.kill(int(child), _signal.SIGKILL)
            os.wait()
    except OSError:  # none is left, or this is not Linux
        pass


def main() -> None:
    report, command = int(sys.argv[1]), sys.argv[2:]
    os.set_inheritable(report, False)
    adopt_orphans()
    if (harness := os.fork()) == 0:
        os.setpgid(0, 0)  # so that a harness which signals its own group does not end us
        os.write(report, b"%d\n" % os.getpid())
        for output in (1, 2) if os.isatty(0) else ():  # under --debug
            os.dup2(0, output)
        _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
        try:
            os.execvp(command[0], command)
        except OSError as error:
            print(f"cannot start {command[0]}: {error.strerror}", flush=True)
        os._exit(127)
    while (ended := os.wait())[0] != harness:
        pass
    end_orphans()
    os.write(report, b"%d\n" % os.waitstatus_to_exitcode(ended[1]))
    os._exit(0)


if __name__ == "__main__":
    main()
