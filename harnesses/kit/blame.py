"""Tell benchseal whose fault a failure is.

A bundled harness that crashes gets no score, unless the model or the memory that it drives was the cause.
"""

from __future__ import annotations

import sys

from kit.errors import is_under_test

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

EXIT_UNDER_TEST = 86


def give_up(error: BaseException) -> NoReturn:
    """Ends the process with the error's message, and with an exit code that says whose fault it was."""
    print(error, file=sys.stderr)
    ending = SystemExit(str(error))
    ending.code = EXIT_UNDER_TEST if is_under_test(error) else 1
    raise ending
