"""Tell a provider's errors apart. Only one that is recognised as the request's own fault goes back to the harness."""

import random
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import orjson

from benchseal.gateway.calls import MESSAGES, RESPONSES, Call, Problem, strings_in
from benchseal.gateway.providers.rate_limits import DAILY, RateLimit, hinted_wait, limit_in, never_fits

LONGEST_HINT_SECONDS = 300

_SPENT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|_(spend|usage)_limit_(exceeded|reached)|credit balance is too low"
    r"|billing_error|billing_hard_limit|reached your specified (workspace )?api usage limits"
)
_BAD_KEY = re.compile(r"invalid_api_key|api_key_invalid|api key not valid|pass a valid api key")
_NO_SUCH_MODEL = re.compile(r"model_not_found|not a valid model|invalid model|deploymentnotfound")
_TOO_LONG = re.compile(
    r"context[ _-](length|size|window|limit)|request[ _]too[ _]large|max_model_len|string_above_max_length"
    r"|\b(prompt|input|messages?|conversation|text)s? (is |are |was )?too (long|large)|too many (input )?tokens"
    r"|max(imum)? (prompt|input|sequence|model) (length|tokens)|range of input length|reduce the length"
    r"|exceed\w* (the )?(model('s)? )?(maximum number of tokens|token limit)|must have less than \d+ tokens"
    r"|max_tokens_per_request"
)
_FILTERED = re.compile(
    r"content[ _-]?(filter|polic|management|moderation|exists risk)|moderation|flagged|invalid_prompt"
    r"|responsibleai|prohibited[ _]content|data_?inspection_?failed|(inappropriate|sensitive|unsafe|high.risk) content"
    r"|safety (system|filter|setting|reason|polic)"
)
_NO_CAPACITY = re.compile(r"resource[ _]unavailable|capacity|overloaded")
_INVALID = re.compile(r"invalid|bad_? ?request|validation|unprocessable|(unknown|unsupported|missing)_")
_MALFORMED_CALL = re.compile(
    r"malformed_function_call|unexpected_tool_call|tool_use_failed|(failed to parse|error parsing) tool call"
)

_ACCOUNT = re.compile(r"per (min|day)|\b(account|organi[sz]ation|billing|subscription|quota|region)\b")
_SERVER_FLAG = re.compile(r"(?<![\w-])--[a-z]{2}")
_NO_TOOLS = re.compile(
    r"\btool[\w ]* (is |are )?(not supported|unsupported|not enabled)|not support (tool|function)"
    r"|unsupported param\w*: .?tool"
)
_OUTPUT_CAP = re.compile(r"max_(completion_|new_|output_)?tokens|in the completion|output tokens")
_UNSUPPORTED = re.compile(r"unsupported|not supported")
_WE_ADD = re.compile(r"prompt_cache_(key|options|breakpoint)|cache_control|plugins|\bstore\b|encrypted_content")
_TIER = re.compile(r"service[ _]tier|\bflex (is|processing|tier)")
_UNRECOGNISED = "gave an error that benchseal does not recognise. Check the base URL, and any proxy on the way"
_SIGNS = (_SPENT, _BAD_KEY, _NO_SUCH_MODEL, _ACCOUNT, _SERVER_FLAG, _NO_TOOLS, _OUTPUT_CAP, _TIER)


@dataclass(frozen=True)
class Retryable:
    """Worth another try."""

    cause: str
    wait: float | None = None
    rate_limited: bool = False
    unreachable: bool = False
    busy: bool = False  # the server says so, as one does that is still loading its model
    by_model: bool = False  # the model wrote a malformed tool call, and may do so for ever
    limit: RateLimit | None = None  # the one that was reached, if the server names it


@dataclass(frozen=True)
class Fatal:
    """No call can succeed until the user acts."""

    cause: str
    about_key: bool = False


@dataclass(frozen=True)
class Refusal:
    """Refused for its own content, unless there is an `objection`. Other calls may succeed."""

    status: int
    message: str
    problem: Problem
    objection: str | None = None


Fault = Retryable | Fatal | Refusal


def find_fault(call: Call, status: int, headers: Mapping[str, str], body: Any, raw: str) -> Fault | None:
    """`body` is the parsed JSON, if `raw` was any."""
    error = _error_in(body)
    if status == 200 and error is None:
        return None
    if status == 200:  # OpenRouter reports a failure after generation began this way
        code = error.get("code") if isinstance(error, dict) else None
        status = code if isinstance(code, int) and code >= 400 else 502
    message, said = _message_of(error or raw), _own_words(str(error or raw), call.body)
    cause, wait = f"HTTP {status}: {message}", hinted_wait(headers, said if status in (429, 503) else "")
    if error and _MALFORMED_CALL.search(said):
        return Retryable(cause, by_model=True)
    if _SPENT.search(said) or (status == 402 and wait is None):
        return Fatal(f"says that the quota or credit is spent. Add some ({cause})")
    if status == 401 or _BAD_KEY.search(said) or (status == 403 and not _FILTERED.search(said)):
        return Fatal(f"refused the API key. Check the key and what it may use ({cause})", about_key=True)
    if fatal := _fatal(call.route, status, said, wait):
        return Fatal(f"{fatal} ({cause})")
    too_long = status < 500 and status != 429 and (status == 413 or _TOO_LONG.search(said))
    lacks_flag = status == 500 and "tool" in said and _SERVER_FLAG.search(said)  # llama.cpp without --jinja
    if (status in (402, 408, 409, 429) or status >= 500) and not (too_long or lacks_flag):
        limit = limit_in(said, headers) if status == 429 and not _NO_CAPACITY.search(said) else None
        return Retryable(
            cause, wait, rate_limited=status in (429, 529), busy=status in (408, 429, 503, 529), limit=limit
        )
    problem: Problem = "too_long" if too_long else "filtered" if _FILTERED.search(said) else "rejected"
    advice = objection_in(status, message, problem, call.body)
    if advice or not error or (problem == "rejected" and not _INVALID.search(said)):
        return Refusal(status, message, problem, f"{advice or _UNRECOGNISED} ({cause})")
    return Refusal(status, message, problem)


def objection_in(status: int, message: str, problem: Problem | None, request: bytes) -> str | None:
    """What to change, where a refusal is not about what the harness wrote. The record holds all that this needs."""
    said = _own_words(message, request)
    if said.startswith("<"):
        return _UNRECOGNISED
    if status == 429 or _ACCOUNT.search(said):
        return "objects to the account or its limits. Have them raised, or use another key or model"
    if problem == "rejected" and _SERVER_FLAG.search(said):
        return "was started without an option that these requests need. Start it with the one that it names"
    if problem == "rejected" and _NO_TOOLS.search(said):
        return "does not take tools for this model. Use another model, or a harness that needs no tools"
    if _OUTPUT_CAP.search(said):
        if not re.search(rb'"max_(completion_|output_)?tokens":', request):
            return "refuses the output limit that benchseal adds. Drop --budget, or set max_tokens in the harness"
        if _UNSUPPORTED.search(said):
            return "takes the output limit under another name. Name the deployment after its model"
    if _TIER.search(said):
        return "does not offer that service tier for this model. Drop --service-tier"
    if hint := next((name[0] for name in _WE_ADD.finditer(said) if name[0].encode() not in request), None):
        return f"refuses `{hint}`, which benchseal adds for this model. Use another server, and please report it"
    return None if status in (400, 413, 422) or (status in (403, 451) and problem == "filtered") else _UNRECOGNISED


def pause(fault: Retryable, tries: int, longest: float = 30.0) -> float:
    """Never sooner than the provider asked, and spread out so that waiting calls do not return together."""
    backoff = min(0.1 * 2.0 ** min(tries - 1, 20), longest) * random.uniform(0.5, 1)
    return max(backoff, (fault.wait or 0) * random.uniform(1, 1.25))


def _fatal(route: str, status: int, said: str, wait: float | None) -> str | None:
    if status in (404, 405, 501) and route in (RESPONSES, MESSAGES) and not _NO_SUCH_MODEL.search(said):
        return (
            f"does not serve /v1/{route} for this model, and benchseal does not translate that route. "
            "Check the model's name and the base URL, or use a provider that serves it"
        )
    if status in (404, 405, 501) or 300 <= status < 400 or _NO_SUCH_MODEL.search(said):
        return "has no such model or route. Check the model's name and the base URL"
    if status in (413, 429) and never_fits(said):
        return (
            "allows this account fewer tokens a minute than one request takes, so it can never pass. "
            "Have the limit raised, or use another model, shorter prompts or a lower limit on output tokens"
        )
    if status == 429 and DAILY.search(said):
        return "says that the quota for the day is spent. Go on with --resume when it is renewed, or have it raised"
    if wait is not None and wait > LONGEST_HINT_SECONDS:
        return f"asks for a wait of {wait:,.0f} s. Come back then"
    return None


def _message_of(error: Any) -> str:
    """On one line. OpenRouter keeps the cause of another provider's error apart, in `metadata.raw`."""
    if isinstance(error, dict):
        hidden = error["metadata"].get("raw") if isinstance(error.get("metadata"), dict) else None
        error = f"{error.get('message') or error} {hidden or ''}"
    return " ".join(str(error).split())[:400]


def _own_words(said: str, request: bytes) -> str:
    """Providers quote what they refuse. A harness must not get another try by naming a field "insufficient_quota"."""
    said = said.lower()
    if any(sign.search(said) for sign in _SIGNS):
        with suppress(orjson.JSONDecodeError):
            for text in map(str.lower, strings_in(orjson.loads(request))):
                if text in said and not _OUTPUT_CAP.fullmatch(text) and any(sign.search(text) for sign in _SIGNS):
                    said = said.replace(text, "")
    return said


def _error_in(body: Any) -> Any:
    if isinstance(body, list) and body:  # Gemini wraps errors in a list
        body = body[0]
    if not isinstance(body, dict):
        return None
    choices = body.get("choices")
    for choice in choices if isinstance(choices, list) else ():
        if not isinstance(choice, dict):
            continue
        reason = f"{choice.get('native_finish_reason') or choice.get('finish_reason')}"
        if _MALFORMED_CALL.search(reason.lower()):
            return reason
        if choice.get("error") or choice.get("finish_reason") == "error":
            return choice.get("error") or "generation failed"
    return body.get("error") or (body if body.get("object") == "error" else None)
