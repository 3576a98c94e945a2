"""Tell a provider's errors apart: try again, stop the run, or hand it back to the harness."""

import math
import random
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from benchseal.gateway.calls import Problem

LONGEST_HINT_SECONDS = 300

_SPENT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|_(spend|usage)_limit_(exceeded|reached)|credit balance is too low"
    r"|billing_error|billing_hard_limit|reached your specified (workspace )?api usage limits"
)
_BAD_KEY = re.compile(r"invalid_api_key|api_key_invalid|api key not valid|pass a valid api key")
_NO_SUCH_MODEL = re.compile(r"model_not_found|not a valid model|invalid model|deploymentnotfound")
_TOO_LONG = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum context length|context (size|window)|prompt is too long"
    r"|request_too_large|request too large|exceeds the maximum number of tokens|input is too large"
)
_FILTERED = re.compile(r"content_filter|content_policy|moderation|flagged")


@dataclass(frozen=True)
class Passing:
    """Worth another try."""

    cause: str
    wait: float | None = None
    rate_limited: bool = False
    unreachable: bool = False


@dataclass(frozen=True)
class Fatal:
    """No call can succeed until the user acts."""

    cause: str


@dataclass(frozen=True)
class Refusal:
    """Refused for its own content."""

    status: int
    message: str
    problem: Problem


Fault = Passing | Fatal | Refusal


def find_fault(status: int, headers: Mapping[str, str], body: Any, raw: str) -> Fault | None:
    """`body` is the parsed JSON, if `raw` was any."""
    error = _error_in(body)
    if status == 200 and error is None:
        return None
    if status == 200:  # OpenRouter reports a failure after generation began this way
        code = error.get("code") if isinstance(error, dict) else None
        status = code if isinstance(code, int) and code >= 400 else 502
    message = " ".join(str(error.get("message") or error if isinstance(error, dict) else error or raw).split())[:400]
    cause, said, wait = f"HTTP {status}: {message}", str(error or raw).lower(), hinted_wait(headers)
    if fatal := _fatal(status, said, wait):
        return Fatal(f"{fatal} ({cause})")
    if status < 500 and (status == 413 or _TOO_LONG.search(said)):
        return Refusal(status if status != 429 else 400, message, "too_long")
    if status in (402, 408, 409, 429) or status >= 500:
        return Passing(cause, wait, rate_limited=status in (429, 529))
    return Refusal(status, message, "filtered" if _FILTERED.search(said) else "rejected")


def hinted_wait(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit):
                return max(0.0, seconds)
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def pause(fault: Passing, tries: int, longest: float = 30.0) -> float:
    """Never sooner than the provider asked, and spread out so that waiting calls do not return together."""
    backoff = min(0.1 * 2.0 ** min(tries - 1, 20), longest) * random.uniform(0.5, 1)
    return max(backoff, (fault.wait or 0) * random.uniform(1, 1.25))


def _fatal(status: int, said: str, wait: float | None) -> str | None:
    if _SPENT.search(said) or (status == 402 and wait is None):
        return "says that the quota or credit is spent. Add some"
    if status == 401 or _BAD_KEY.search(said) or (status == 403 and not _FILTERED.search(said)):
        return "refused the API key. Check the key and what it may use"
    if status in (404, 405, 501) or 300 <= status < 400 or _NO_SUCH_MODEL.search(said):
        return "has no such model or route. Check the model's name and the base URL"
    if wait is not None and wait > LONGEST_HINT_SECONDS:
        return f"asks for a wait of {wait:,.0f} s. Come back then"
    return None


def _error_in(body: Any) -> Any:
    if isinstance(body, list) and body:  # Gemini wraps errors in a list
        body = body[0]
    if not isinstance(body, dict):
        return None
    choices = body.get("choices")
    for choice in choices if isinstance(choices, list) else ():
        if isinstance(choice, dict) and (choice.get("error") or choice.get("finish_reason") == "error"):
            return choice.get("error") or "generation failed"
    return body.get("error") or (body if body.get("object") == "error" else None)
