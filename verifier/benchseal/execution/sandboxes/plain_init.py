"""The parent of a harness that has no sandbox. Run as a script, and kept to built-in modules so that it starts at once.

It reports the harness's process group and then its exit code, a line each. With no exit code, it was itself killed.
"""

import _signal  # type: ignore[import-not-found]
import os
import sys


def main() -> None:
    report, command = int(sys.argv[1]), sys.argv[2:]
    os.set_inheritable(report, False)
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
    os.write(report, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(harness, 0)[1]))
    os._exit(0)


if __name__ == "__main__":
    main()
