"""Read a provider's rate limit: when to come back, whether a request can ever pass, and how long a run will take."""

import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from benchseal.base.words import count

DAILY = re.compile(r"per[ _-]?day|\b[rt]pd\b|\bdaily\b")
_PER_MINUTE = re.compile(r"per[ _-]?min|\b[rt]pm\b")

_DELAY = re.compile(r"(?:try again in|retry in|retry after|retrydelay\W+) ?(?:(\d+)m(?!s))?(\d+(?:\.\d+)?) ?(ms|s)")
_LIMIT = re.compile(r"(?:\blimit(?: of)?|quotavalue)\W+(\d[\d,]*)")
_REQUESTED = re.compile(r"\brequested\W+(\d[\d,]*)")
_TOKEN_HEADERS = ("x-ratelimit-limit-tokens", "anthropic-ratelimit-input-tokens-limit")


@dataclass(frozen=True)
class RateLimit:
    per_minute: int
    is_of_tokens: bool  # or of requests

    def forecast(self, tokens_per_call: float, questions: int) -> str:
        hourly = 60 * self.per_minute / (max(tokens_per_call, 1) if self.is_of_tokens else 1)
        words = f"allows {count(self.per_minute, 'token' if self.is_of_tokens else 'request')} a minute"
        words += f", or about {hourly:,.0f} of these calls an hour."
        if questions:
            minutes = math.ceil(60 * questions / hourly)
            length = count(minutes, "minute") if minutes < 120 else count(round(minutes / 60), "hour")
            words += f" With one call each, {count(questions, 'question')} take about {length}."
        return words


def limit_in(said: str, headers: Mapping[str, str]) -> RateLimit | None:
    """The limit that a 429 names. `said` is its error, in lower case."""
    if _PER_MINUTE.search(said) and (limit := _number(_LIMIT, said)):
        return RateLimit(limit, "token" in said)
    stated = next((headers[name] for name in _TOKEN_HEADERS if name in headers), "")
    return RateLimit(int(stated), True) if re.fullmatch(r"[1-9]\d{0,11}", stated) else None


def never_fits(said: str) -> bool:
    """Whether one request is larger than all that the account may send in a minute."""
    is_larger = _number(_REQUESTED, said) > _number(_LIMIT, said) > 0
    return bool(_PER_MINUTE.search(said) and (is_larger or "request too large" in said))


def hinted_wait(headers: Mapping[str, str], said: str = "") -> float | None:
    """The seconds that a server asks for, in its headers or else in its error."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit):
                return max(0.0, seconds)
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    if delay := _DELAY.search(said):
        return 60 * float(delay[1] or 0) + float(delay[2]) / (1000 if delay[3] == "ms" else 1)
    return None


def _number(pattern: re.Pattern[str], said: str) -> int:
    found = pattern.search(said)
    return int(found[1].replace(",", "")[:15]) if found else 0
