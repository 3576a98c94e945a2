"""Let a thread that mostly waits work beside one that computes."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def threads_switching_every(seconds: float) -> Iterator[None]:
    """Hand Python's lock on sooner. By default a busy thread keeps another waiting 5 ms after each read or write."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(seconds)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)
