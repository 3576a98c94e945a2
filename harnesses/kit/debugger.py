"""What `breakpoint()` starts under `benchseal run --debug`."""

import os
import pdb
import sys


class _Debugger(pdb.Pdb):
    def set_quit(self) -> None:
        """pdb quits by an exception, which a harness would take for one failed question, and go on to the next."""
        print("The debugger was quit.")
        os._exit(1)


def set_trace() -> None:
    _Debugger().set_trace(sys._getframe(1))
