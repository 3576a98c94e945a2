"""Read a crash: whose fault it was, and its traceback."""

from benchseal.execution.sandboxes.protocol import Ending, SandboxError
from benchseal.execution.sandboxes.watching import KILLED
from benchseal.model import Harness

_TRACEBACK = "Traceback (most recent call last):"
_MOST_LINES, _WIDEST_LINE = 40, 300


def is_ours(harness: Harness, ending: Ending) -> bool:
    """Whether benchseal's own code crashed, and not the model or the memory that it drives.

    Anyone's code can exit as it likes. So this is asked only where none is in the sandbox, and nobody
    can earn another try by it. A limit that is broken is never ours.
    """
    return harness.bundled and ending in (Ending.CRASHED, Ending.BAD_FILES)


def stop_if_killed(harness: Harness, ending: Ending) -> None:
    """Raises if a bundled harness got a signal, since ours never signal themselves."""
    if harness.bundled and ending is Ending.KILLED:
        raise SandboxError(KILLED)


def traceback_in(log: bytes) -> str:
    """The last Python traceback of a log, with its middle left out if it is long. Empty if there is none."""
    _, heading, rest = log.decode(errors="replace").rpartition(_TRACEBACK)
    lines = [line[:_WIDEST_LINE] for line in (heading + rest).strip().splitlines()] if heading else []
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES // 4 : 1 - _MOST_LINES * 3 // 4] = ["  ..."]
    return "\n".join(lines)
