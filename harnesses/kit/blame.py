"""Tell benchseal whose fault a failure is.

A bundled harness that crashes gets no score, unless the model or the memory that it drives was the cause.
"""

import sys
from typing import NoReturn, TypeVar

_E = TypeVar("_E", bound=BaseException)

EXIT_UNDER_TEST = 86


def under_test(error: _E) -> _E:
    """Marks an error as coming from the model or the memory, and not from the code that drives them."""
    vars(error)["under_test"] = True
    return error


def is_under_test(error: BaseException) -> bool:
    return bool(vars(error).get("under_test"))


def give_up(error: BaseException) -> NoReturn:
    """Ends the process with the error's message, and with an exit code that says whose fault it was."""
    print(error, file=sys.stderr)
    ending = SystemExit(str(error))
    ending.code = EXIT_UNDER_TEST if is_under_test(error) else 1
    raise ending
