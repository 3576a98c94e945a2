"""Numbers and long texts, as every message writes them."""

from collections.abc import Iterable


def score(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def percent(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"


def dollars(value: float | None) -> str:
    if value is None:
        return "unknown"
    return f"${value:,.2f}" if value >= 1 or value == 0 else f"${value:.4f}" if value >= 0.0001 else "<$0.0001"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str]) -> str:
    """Such as "a, b and c". There is at least one."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def capitalized(text: str) -> str:
    """The text with a capital at its start, and its other letters as they are."""
    return text[:1].upper() + text[1:]


def shorten(text: str, length: int) -> str:
    """The start and the end of a long text."""
    if len(text) <= length:
        return text
    return f"{text[: length // 2]} [... {len(text) - length // 2 * 2:,} characters ...] {text[-(length // 2) :]}"
