"""The failures that a harness should expect, and whose fault a failure is."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    _E = TypeVar("_E", bound=BaseException)


class StoreError(Exception):
    """A failure that its message explains in full. The harness prints that, and no traceback."""


class CallError(Exception):
    """A model call ended in an error. The gateway has done all the retrying that could help, so it is final."""

    def __init__(self, *message: object, problem: str | None = None) -> None:
        super().__init__(*message)
        self.problem = problem  # "empty" or, where the provider says so, "cut_off", "filtered" or "too_long"


def under_test(error: _E) -> _E:
    """Marks an error as coming from the model or the memory, and not from the code that drives them."""
    vars(error)["under_test"] = True
    return error


def is_under_test(error: BaseException) -> bool:
    return bool(vars(error).get("under_test"))
