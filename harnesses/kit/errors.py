"""The failure that a harness should expect, and whose fault a failure is."""

import sys
from typing import TypeVar

_E = TypeVar("_E", bound=BaseException)

# benchseal looks for this line. Without it, a crash of a bundled harness is its own fault and gets no score.
UNDER_TEST = "The model or the memory under test failed."


class CallError(Exception):
    """A model call ended in an error. The gateway has done all the retrying that could help, so it is final."""

    def __init__(self, *message: object, problem: str | None = None) -> None:
        super().__init__(*message)
        self.problem = problem  # "empty" or, where the provider says so, "cut_off", "filtered" or "too_long"


def under_test(error: _E) -> _E:
    """Marks an error as coming from the model or the memory, and not from the code that drives them."""
    vars(error)["under_test"] = True
    return error


def say_if_under_test(*errors: BaseException) -> None:
    if all(vars(error).get("under_test") for error in errors):
        print(UNDER_TEST, file=sys.stderr)
