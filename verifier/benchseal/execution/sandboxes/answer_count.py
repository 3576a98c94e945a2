"""How far a running harness has got. Containers import this file too, on its own."""

import os

_MOST_BYTES = 1 << 22


def count_answers(out: bytes) -> int:
    """The entries of answers.json in that folder. The file is hostile and may be half written, so it is not parsed."""
    import re  # a short command never gets here, and its container starts sooner without it

    try:
        descriptor = os.open(out + b"/answers.json", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            return len(re.findall(rb'"\d+"\s*:', os.pread(descriptor, _MOST_BYTES, 0)))
        finally:
            os.close(descriptor)
    except OSError:
        return 0
