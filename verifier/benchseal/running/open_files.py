"""Keep a run within the system's limit on open files."""

import sys
from contextlib import suppress

from benchseal.base.console import say
from benchseal.errors import UsageError

_OUR_OWN = 24
_FOR_A_SANDBOX = 16
_MOST_ASKED_FOR = 10_240  # macOS grants no more, whatever its hard limit says


def within_open_files(jobs: int, concurrency: int, makes_calls: bool) -> tuple[int, int]:
    """The jobs and the concurrency that fit. Each job's harness may hold as many connections as we do to providers."""

    def needed(jobs: int, concurrency: int) -> int:
        return _OUR_OWN + jobs * _FOR_A_SANDBOX + (jobs + 1) * concurrency * makes_calls

    if (limit := _raised_limit()) is None or (wanted := needed(jobs, concurrency)) <= limit:
        return jobs, concurrency
    if needed(1, 1) > limit:
        raise UsageError(f"This process may open only {limit} files, too few for a run. Raise `ulimit -n` to {wanted}.")
    concurrency = min(concurrency, (limit - _OUR_OWN - _FOR_A_SANDBOX) // 2) if makes_calls else concurrency
    jobs = max(fewer for fewer in range(1, min(jobs, limit) + 1) if needed(fewer, concurrency) <= limit)
    say(
        f"This process may open only {limit} files, so it runs with --jobs {jobs} --concurrency {concurrency}. "
        f"For full speed, raise `ulimit -n` to {wanted}."
    )
    return jobs, concurrency


def _raised_limit() -> int | None:
    if sys.platform == "win32":
        return None
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return None
    with suppress(ValueError, OSError):
        most = max(soft, _MOST_ASKED_FOR if hard == resource.RLIM_INFINITY else min(hard, 1 << 16))
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]
