"""Signs of life. They go to standard error, so that standard output holds the result alone."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SECONDS_BETWEEN_LINES = 5

Advance = Callable[[float, str], None]


def printable(text: str) -> str:
    """Text that cannot steer a terminal: control characters are spelt out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


say_once = cache(say)


@contextmanager
def progress(title: str, total: float) -> Iterator[Advance]:
    """Yields `advance(done, detail)`: a live bar on a terminal, and a plain line now and then elsewhere."""
    with (_bar if sys.stderr.isatty() else _lines)(title, total) as advance:
        yield advance


@contextmanager
def _bar(title: str, total: float) -> Iterator[Advance]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=16),
        TimeElapsedColumn(),
        TextColumn("{task.fields[detail]}", markup=False),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        row = bar.add_task(printable(title), total=total, detail="")
        yield lambda done, detail: bar.update(row, completed=done, detail=printable(detail))


@contextmanager
def _lines(title: str, total: float) -> Iterator[Advance]:
    last = time.monotonic()

    def advance(done: float, detail: str) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            say(f"{title}: {done / (total or 1):.0%}  {detail}")

    yield advance
