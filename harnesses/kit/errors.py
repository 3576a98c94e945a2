"""The failure that a harness should expect."""


class CallError(Exception):
    """A model call ended in an error. The gateway has done all the retrying that could help, so it is final."""
