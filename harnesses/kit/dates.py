"""Dates in English text: those that are written out, and those that count from the day they were said."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cache

_MONTH = "January|February|March|April|May|June|July|August|September|October|November|December"
_MONTHS = _MONTH.split("|")
_WRITTEN = re.compile(
    rf"\b(?:(?P<day>\d\d?)(?:st|nd|rd|th)?(?: of)? ?)?(?P<month>{_MONTH})\b"
    r"(?:[ -](?P<day_after>\d\d?)(?:st|nd|rd|th)?\b)?(?:(?:-|,? ?)(?P<year>\d{4}))?"
    r"|\b(?P<year_first>(?:19|20)\d\d)(?:[-/](?P<month_number>\d\d)[-/](?P<day_last>\d\d))?"
)

_NUMBER = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
_AMOUNTS = {"a": 1} | {word: number for number, word in enumerate(_NUMBER.split("|"), 1)}
_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_SEASON = r"spring|summer|autumn|fall|winter"
_RELATIVE = re.compile(
    rf"\b(?:(?P<amount>\d{{1,3}}|{_NUMBER}|a|a few|a couple(?: of)?|few|several) "
    r"(?P<unit>day|week|weekend|month|year)s? (?:ago|back)"
    r"|(?P<direction>last|this past|past|next|this|on|over the) "
    rf"(?P<period>weekend|week|month|year|{_SEASON}|{_WEEKDAY})"
    r"|(?P<day>yesterday|last night|tomorrow|today|tonight|this morning|the other day))\b",
    re.IGNORECASE,
)
_WHEN = re.compile(r"\W*(?:when|(?:\w+ )?(?:what|which) (?:year|month|date|day))\b", re.IGNORECASE)
_YEARS = range(1100, 9000)  # any shift from these stays within the calendar
# Each match of _RELATIVE holds one of these, and looking for them is far quicker.
_CUES = ("day", "week", "month", "year", "night", "morning", "tomorrow", *_SEASON.split("|"))
_DAYS_AWAY = {"yesterday": -1, "last night": -1, "tomorrow": 1}


@dataclass(frozen=True)
class Period:
    """A day, a month or a year. Without a year, it is that day or month of any year."""

    year: int | None
    month: int | None
    day: int | None

    def days_until(self, when: date) -> int:
        """From this period to a date: 0 within it, negative before it."""
        year = self.year or when.year
        first = date(year, self.month or 1, 1) + timedelta((self.day or 1) - 1)
        length = 1 if self.day else 31 if self.month else 365
        days = (when - first).days
        return days if days < 0 else max(0, days - length + 1)


def periods(text: str) -> list[Period]:
    found = []
    for match in _WRITTEN.finditer(text):
        year = int(match["year"] or match["year_first"] or 0)
        month = _MONTHS.index(match["month"]) + 1 if match["month"] else int(match["month_number"] or 0)
        day = int(match["day"] or match["day_after"] or match["day_last"] or 0)
        if month <= len(_MONTHS) and (not year or year in _YEARS):
            found.append(Period(year or None, month or None, day or None))
    return found


def first_written(text: str, year: int | None = None) -> str | None:
    """The first date in a text, as it stands there. `year` is added if it has none."""
    match = _WRITTEN.search(text)
    if match is None:
        return None
    return f"{match[0]} {year}" if year and not (match["year"] or match["year_first"]) else match[0]


def without_periods(text: str) -> str:
    return _WRITTEN.sub(" ", text)


@cache
def parse_date(text: str) -> date | None:
    """The first whole date in a text, such as `1:56 pm on 8 May, 2023`, `2023/05/08 (Mon) 13:56` or `May-08-2023`."""
    for period in periods(text):
        if period.year and period.month and period.day:
            return date(period.year, period.month, 1) + timedelta(period.day - 1)
    return None


def asks_when(question: str) -> bool:
    return bool(_WHEN.match(question))


def mentions_time(text: str) -> bool:
    lowered = text.lower()
    return any(cue in lowered for cue in _CUES) and bool(_RELATIVE.search(text))


def blank_out_times(text: str) -> str:
    """The text with spaces in place of phrases such as `last week`."""
    return _RELATIVE.sub(lambda match: " " * len(match[0]), text) if mentions_time(text) else text


def resolve(text: str, said_on: date) -> str | None:
    """What the text's first phrase such as `last week` means to someone who does not know when it was said."""
    match = _RELATIVE.search(text)
    if match is None:
        return None
    if day := match["day"]:
        if day.lower() == "the other day":
            return f"a few days before {in_words(said_on)}"
        return in_words(said_on + timedelta(_DAYS_AWAY.get(day.lower(), 0)))
    if match["amount"]:
        return _ago(match["amount"].lower(), match["unit"].lower(), said_on)
    step = {"next": 1, "this": 0}.get(match["direction"].lower(), -1)
    return _shifted(match["period"].lower(), step, said_on)


def in_words(day: date) -> str:
    return f"{day.day} {_MONTHS[day.month - 1]} {day.year}"


def _ago(amount: str, unit: str, said_on: date) -> str:
    number = int(amount) if amount.isdecimal() else _AMOUNTS.get(amount)
    if number and unit in ("day", "month", "year"):
        return _shifted(unit, -number, said_on)
    return f"{amount} {unit}{'' if number == 1 else 's'} before {in_words(said_on)}"


def _shifted(period: str, step: int, said_on: date) -> str:
    if period == "day":
        return in_words(said_on + timedelta(step))
    if period == "month":
        year, month = divmod(said_on.year * 12 + said_on.month - 1 + step, 12)
        return f"{_MONTHS[month]} {year}"
    if period == "year":
        return str(said_on.year + step)
    if re.fullmatch(_SEASON, period):
        return f"{period} {said_on.year + step}"
    name = period.capitalize() if period.endswith("day") else period
    return f"the {name} {'before' if step < 0 else 'after' if step else 'of'} {in_words(said_on)}"


def parse_moment(text: str) -> datetime | None:
    """The first whole date in a text, with its time of day if it has one, taken as UTC."""
    if not (day := parse_date(text)):
        return None
    clock = re.search(r"\b([01]?\d|2[0-3]):([0-5]\d)(?::\d\d)? ?([ap]m)?", text.replace("T", " "), re.IGNORECASE)
    hour, minute = (int(clock[1]), int(clock[2])) if clock else (0, 0)
    if clock and clock[3]:
        hour = hour % 12 + 12 * (clock[3].lower() == "pm")
    return datetime(day.year, day.month, day.day, hour, minute, tzinfo=UTC)
