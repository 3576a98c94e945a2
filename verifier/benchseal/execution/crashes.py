"""Read a crash: whose fault it was, and its traceback."""

from benchseal.model import Harness

_UNDER_TEST = b"The model or the memory under test failed."  # printed by kit/errors.py
_TRACEBACK = "Traceback (most recent call last):"
_MOST_LINES, _WIDEST_LINE = 40, 300


def is_ours(harness: Harness, failure: str, log: bytes) -> bool:
    """Whether benchseal's own code crashed, and not the model or the memory that it drives.

    Anyone's code can print or leave out anything. So this is asked only where none is in the sandbox, and nobody
    can earn another try by it. A limit that is broken is never ours.
    """
    kit_tells = any(_UNDER_TEST in file.content for file in harness.kit.values())  # an older run's copy does not
    crashed = failure.startswith(("crashed", "left no usable answers"))
    return harness.bundled and kit_tells and crashed and _UNDER_TEST not in log


def traceback_in(log: bytes) -> str:
    """The last Python traceback of a log, with its middle left out if it is long. Empty if there is none."""
    _, heading, rest = log.decode(errors="replace").rpartition(_TRACEBACK)
    lines = [line[:_WIDEST_LINE] for line in (heading + rest).strip().splitlines()] if heading else []
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES // 4 : 1 - _MOST_LINES * 3 // 4] = ["  ..."]
    return "\n".join(lines)
