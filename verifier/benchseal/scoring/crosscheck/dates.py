"""The dates in an English text, each as the days that it could mean."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
# A part of a month, by its first and last day. A part of a year is as far along in the year.
_PARTS = {"early": (1, 12), "beginning": (1, 12), "first": (1, 8), "second": (7, 15), "mid": (10, 21)}
_PARTS |= {"middle": (10, 21), "third": (14, 22), "late": (19, 31), "end": (19, 31), "last": (22, 31)}

_MONTH = (
    "(?:jan|febr?)(?:uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|oct(?:ober)?|(?:sept?|nov|dec)(?:ember)?"
)
_DAY = r"[0-3]?\d(?!\d)"
_YEAR = r"(?:1[5-9]|20)\d\d"
_DATE = re.compile(
    rf"""\b(?:(?:(?P<count>\d\d?)\ )?(?P<unit>day|weekend|week|month|{"|".join(_WEEKDAYS)})s?
                 \ (?P<side>before|prior\ to|preceding|after|following|of)\ (?:the\ )?
             |(?P<part>{"|".join(_PARTS)})(?:\ week(?:end)?)?(?:\ of)?[ -])?
        (?:(?P<iso>{_YEAR}[-/]\d\d?[-/]\d\d?)
          |(?:(?P<before>{_DAY})(?:st|nd|rd|th)?\W{{0,2}}(?:of\ )?)?(?P<month>{_MONTH}|{"|".join(_SEASONS)})\b
           (?:\.?\ (?P<after>{_DAY})(?:st|nd|rd|th)?(?:\ ?(?:-|to|and)\ ?(?P<until>{_DAY})(?:st|nd|rd|th)?)?)?
           (?:(?:[,.]\ ?|\ |\ of\ )(?P<year>{_YEAR}))?
          |(?P<only_year>{_YEAR}))\b""",
    re.VERBOSE,
)
_HINT = re.compile(rf"\b(?:{_MONTH}|{_YEAR})\b")
_ANY_YEAR = 2000


def dates_in(text: str, year: int | None = None) -> Iterator[range]:
    """Each is a range of day numbers. The text is in lower case, and `year` stands in where it gives none."""
    for found in _DATE.finditer(text) if _HINT.search(text) else ():
        if _is_date(found):
            with suppress(ValueError):  # such as 31 June
                yield _moved(_named_days(found, year or _ANY_YEAR), found)


def year_in(text: str) -> int | None:
    return int(found[0]) if (found := re.search(rf"\b{_YEAR}\b", text)) else None


def without_dates(text: str) -> str:
    return _DATE.sub(lambda found: " " if _is_date(found) else found[0], text) if _HINT.search(text) else text


def _is_date(found: re.Match[str]) -> bool:
    """Alone, "may", "march" and "fall" are more often verbs."""
    return found[0] not in ("may", "march", "mar", "jan", *_SEASONS)


def _named_days(found: re.Match[str], year: int) -> range:
    if found["iso"]:
        return _days(date(*map(int, re.split("[-/]", found["iso"]))), 1)
    year, name = int(found["year"] or found["only_year"] or year), found["month"]
    if name in _SEASONS:
        return _days(date(year, _SEASONS[name], 1), 92)
    month = _MONTHS.index(name[:3]) + 1 if name else 1
    if day := found["before"] or found["after"]:
        return _days(date(year, month, int(day)), max(1, int(found["until"] or day) - int(day) + 1))
    whole = _days(date(year, month, 1), calendar.monthrange(year, month)[1] if name else 365)
    first, last = _PARTS.get(found["part"], (1, 31))
    return whole[(first - 1) * len(whole) // 31 : last * len(whole) // 31]


def _moved(days: range, found: re.Match[str]) -> range:
    """Applies words such as "the week before" to the day that follows them."""
    unit, day = found["unit"], days.start
    if not unit or len(days) > 1:
        return days
    if found["side"] == "of":
        return {"week": range(day - 6, day + 7), "weekend": range(day - 1, day + 2)}.get(unit, days)
    step, count = 1 if found["side"] in ("after", "following") else -1, int(found["count"] or 1)
    if unit in (*_WEEKDAYS, "weekend"):
        weekdays = (5, 6) if unit == "weekend" else (_WEEKDAYS.index(unit),)
        away = [n + 7 * (count - 1) for n in range(1, 8) if date.fromordinal(day + step * n).weekday() in weekdays]
    elif unit == "day":
        away = [1, 7] if "days" in found[0] and not found["count"] else [count]
    else:
        length = 7 if unit == "week" else 30
        away = [(count - 1) * length + 1, count * length + 3]
    ends = sorted(day + step * n for n in away)
    return range(ends[0], ends[-1] + 1)


def _days(first: date, count: int) -> range:
    return range(first.toordinal(), first.toordinal() + count)
