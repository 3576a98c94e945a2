"""Read the time of a message, as seconds since 1970."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, Literal

from dateutil import parser

from benchseal.errors import UsageError

DateOrder = Literal["day-first", "month-first"]
Readings = tuple[float | None, float | None]
"""With the day first, and with the month first. They differ only for a date such as 01/02/2024."""

_NUMBER = re.compile(r"\d{9,19}(?:[.,]\d+)?")
_EITHER_ORDER = re.compile(r"\b(\d\d?)([./-])(\d\d?)\2(\d{4}|(?<!-)\d\d)\b")
_EARLIEST, _LATEST = 1e8, 1e10  # in seconds: 1973 and 2286. A larger number has smaller units
_UNSET = datetime(1, 1, 1)


@dataclass
class Clock:
    """A log's dates are all in one order, so one such as 13/02/2024 settles the others, wherever it stands."""

    chosen: DateOrder | None = None
    _examples: dict[DateOrder | None, str] = field(default_factory=dict)  # of each order, and of a date that fits both

    def read(self, value: Any, place: str) -> Readings:
        if value is None or (isinstance(value, str) and not value.strip()):
            return None, None
        day_first, month_first = _readings(str(value).strip())
        if self.chosen:
            day_first = month_first = day_first if self.chosen == "day-first" else month_first
        if day_first is None and month_first is None:
            raise UsageError(
                f"{place}: {str(value)[:60]!r} is no {self.chosen or 'whole'} date. Write it like 2024-05-08T13:45:00 "
                "or as seconds since 1970, or name another field with --time-field."
            )
        if day_first != month_first:
            order: DateOrder | None = "month-first" if day_first is None else None if month_first else "day-first"
            self._examples.setdefault(order, f"{value!r} ({place})")
        return day_first, month_first

    def order(self) -> DateOrder | None:
        """The order that the log has shown, or None if it makes no difference."""
        orders = [order for order in self._examples if order]
        if len(orders) > 1:
            both = " and ".join(self._examples[order] for order in orders)
            raise UsageError(f"The dates {both} put the day and the month in different orders. Write them in one way.")
        if self._examples and not orders:
            raise UsageError(
                f"The date {self._examples[None]} can be read in two ways. "
                "Add --dates day-first or --dates month-first."
            )
        return orders[0] if orders else None


def as_date(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M")


@lru_cache(maxsize=1000)
def _readings(text: str) -> Readings:
    if not text[:4].isdecimal() and (match := _EITHER_ORDER.search(text[:60])):
        first, _, second, year = match.groups()
        rest, year = f"{text[: match.start()]} {text[match.end() :]}", year if len(year) == 4 else f"20{year}"
        return _seconds(f"{year}-{second:0>2}-{first:0>2} {rest}"), _seconds(f"{year}-{first:0>2}-{second:0>2} {rest}")
    seconds = _seconds(text)
    return seconds, seconds


def _seconds(text: str) -> float | None:
    if _NUMBER.fullmatch(text):
        number = float(text.replace(",", "."))
        while number >= _LATEST:
            number /= 1000
        return number if number >= _EARLIEST else None
    moment = _moment(" ".join(text[:100].split()))
    if moment is None or not 1970 < moment.year < 2286:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _moment(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    if re.match(r"\d{4}-(1[3-9]|[2-9]\d)", text) or not re.search(r"\d\D+\d", text):  # dateutil would make do
        return None
    try:
        # A zone's name is passed over, since one such as IST means several.
        moment = parser.parse(text, default=_UNSET, tzinfos=lambda _, offset: offset or 0)
        return moment if moment.utcoffset() is not None or not moment.tzinfo else None
    except (ValueError, OverflowError, ArithmeticError):
        return None
