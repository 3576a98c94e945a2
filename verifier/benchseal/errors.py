"""Failures that a user can act on. Each message names the cause and the next step."""

from collections.abc import Iterable
from difflib import get_close_matches


class BenchsealError(Exception):
    """The job could not be done, or what it checked does not hold."""

    exit_code = 1


class UsageError(BenchsealError):
    """The call is wrong: an unknown name, a bad value or a malformed file."""

    exit_code = 2


def suggest(name: str, known: Iterable[str]) -> str:
    """The nearest valid name, and the full list where it is short."""
    names = list(known)
    if not names:
        return "There are none."
    nearest = get_close_matches(name, names, n=1, cutoff=0.5)
    guess = f"Did you mean '{nearest[0]}'? " if nearest else ""
    listed = ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")
    return f"{guess}Choose from: {listed}."


def unknown(kind: str, name: str, known: Iterable[str]) -> UsageError:
    return UsageError(f"Unknown {kind} '{name}'. {suggest(name, known)}")
