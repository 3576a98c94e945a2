"""Refuse a setting that is a secret. Settings are stored with a run, printed in its report and packed into bundles."""

import json
import re
from collections.abc import Iterator

from pydantic import JsonValue

from benchseal.errors import UsageError
from benchseal.gateway.keys import is_placeholder, key_in
from benchseal.model import Settings

_NAMES_A_SECRET = re.compile(
    r"((api|access|auth|bearer|private|secret)[_-]?(key|token)|password|passwd|secret|credentials?|authorization)$",
    re.I,
)
# A `sort_key` or a `stop_token` is no secret, so under such a name the value must look random too.
_MAY_NAME_A_SECRET = re.compile(r"(key|token)$", re.I)
_RANDOM = re.compile(r"(?=.*[A-Za-z]\d+[A-Za-z])[\w+/=.-]{16,}")
_PASSWORD_IN_URL = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")


def refuse_secrets(settings: Settings) -> None:
    """Raises an error that names the first setting which holds a secret, and does not show its value."""
    for name, value in settings.items():
        if found := next(_secrets_in(name, value), None):
            raise UsageError(
                f"The setting {name} holds {found}, and settings are stored with the run. Leave it out, or give any "
                "word in its place. The gateway adds the real key to each call: a model's from its variable, such as "
                "OPENAI_API_KEY, and a store's from BENCHSEAL_SERVICE_<NAME>_HEADER."
            )


def _secrets_in(name: str, value: JsonValue) -> Iterator[str]:
    match value:
        case dict():
            for key, each in value.items():
                yield from _secrets_in(key, each)
        case list():
            for each in value:
                yield from _secrets_in(name, each)
        case str():
            if key_found := key_in(value.encode(errors="replace")):
                yield key_found
            if not all(map(is_placeholder, _PASSWORD_IN_URL.findall(value))):
                yield "a URL with a password"
            if _is_named_as_a_secret(name, value):
                yield "what looks like a secret"
            yield from _secrets_in(name, _as_object(value))


def _is_named_as_a_secret(name: str, text: str) -> bool:
    if is_placeholder(text.removeprefix("Bearer ")):
        return False
    return bool(_NAMES_A_SECRET.search(name) or (_MAY_NAME_A_SECRET.search(name) and _RANDOM.fullmatch(text)))


def _as_object(text: str) -> JsonValue:
    """A memory's settings are flat, so one that is a whole configuration is JSON in a text."""
    try:
        parsed: JsonValue = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None
