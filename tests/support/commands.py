"""The command line in a process of its own, for tests that signal or limit it.

Imports take most of a short run's time, so the process is forked from a server that has made them once.
"""

import multiprocessing
import os
import resource
import sys

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["benchseal.cli.run", "benchseal.commands.run", "benchseal.gateway.providers.network"])


class Command:
    """Starts at once, with the test's variables and working folder. `stdout` and `stderr` name files for its output."""

    def __init__(self, *arguments, stdout=os.devnull, stderr=None, rlimits=()):
        orders = [str(argument) for argument in arguments], dict(os.environ), {1: stdout, 2: stderr}, dict(rlimits)
        self._process = _FORKS.Process(target=_main, args=orders)
        self._process.start()

    def send_signal(self, number):
        if self._process.is_alive():
            os.kill(self._process.pid, number)

    def wait(self):
        self._process.join()
        return self._process.exitcode

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self.wait()


def _main(arguments, variables, outputs, rlimits):
    from benchseal.cli import main

    os.environ.clear()
    os.environ.update(variables)
    for descriptor, path in outputs.items():
        if path:
            os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), descriptor)
    for kind, limit in rlimits.items():
        resource.setrlimit(kind, (limit, limit))
    sys.argv = ["benchseal", *arguments]
    main()
