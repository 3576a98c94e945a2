"""The failures that a harness should expect."""


class StoreError(Exception):
    """A failure that its message explains in full. The harness prints that, and no traceback."""


class CallError(Exception):
    """A model call ended in an error. The gateway has done all the retrying that could help, so it is final."""

    def __init__(self, *message: object, problem: str | None = None) -> None:
        super().__init__(*message)
        self.problem = problem  # "empty" or, where the provider says so, "cut_off", "filtered" or "too_long"
