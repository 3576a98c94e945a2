"""A harness's settings: its defaults, the user's `--set`, and prompts read from their files."""

import json
import math
from contextlib import suppress
from pathlib import Path

from pydantic import JsonValue

from benchseal.base.textfiles import decode, read_text
from benchseal.errors import UsageError, unknown
from benchseal.model import Harness, SettingRule, Settings

_PLACEHOLDERS = ("{question}", "{context}", "{conversation}")
_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
_KINDS: dict[type, str] = {bool: "true or false", int: "a whole number", float: "a number", list: "a JSON list"}


def is_prompt(name: str) -> bool:
    return name == "prompt" or name.endswith("_prompt")


def resolve_settings(harness: Harness, overrides: Settings) -> dict[str, JsonValue]:
    settings = dict(harness.settings)
    for name, default in harness.settings.items():
        if is_prompt(name) and isinstance(default, str) and default in harness.files:
            settings[name] = decode(harness.files[default].content, default)
    for name, value in overrides.items():
        if harness.settings and name not in harness.settings:
            raise unknown(f"{harness.name} setting", name, harness.settings)
        if is_prompt(name) and isinstance(value, str):
            settings[name] = _prompt_text(harness, name, value)
        else:
            settings[name] = _like(harness.settings.get(name), name, value)
    _check_rules(harness, settings)
    return settings


def _check_rules(harness: Harness, settings: Settings) -> None:
    needs = harness.needs
    switches = [need for need in (needs.model, needs.embedding_model) if isinstance(need, str)]
    for name in (*switches, *needs.settings):
        if name not in harness.settings:
            raise UsageError(f"`needs` names the setting '{name}', which has no default. Give it one in `settings`.")
    for name, rule in needs.settings.items():
        if wanted := _broken(rule, settings[name]):
            raise UsageError(f"The setting {name} must be {wanted}, not '{settings[name]}'.")


def _broken(rule: SettingRule, value: JsonValue) -> str | None:
    """What the value should have been, if it breaks the rule."""
    if rule.optional and value == "":
        return None
    number = value if isinstance(value, int | float) else math.nan
    if rule.optional and isinstance(value, str):  # an empty default makes every value text
        with suppress(ValueError):
            number = float(value)
    if rule.choices and value not in rule.choices:
        return f"one of {', '.join(map(str, rule.choices))}"
    if rule.minimum is not None and not number >= rule.minimum:
        return f"{rule.minimum} or more"
    if rule.maximum is not None and not number <= rule.maximum:
        return f"{rule.maximum} or less"
    if rule.json_object and not _is_json_object(value):
        return 'a JSON object, such as {"key": 1}'
    return None


def _is_json_object(value: JsonValue) -> bool:
    try:
        return isinstance(json.loads(value) if isinstance(value, str) else value, dict)
    except (ValueError, RecursionError):
        return False


def check_placeholders(harness_name: str, own: object, prompt: object) -> None:
    """Refuse a prompt that leaves out something that the harness's own prompt has filled in."""
    for placeholder in _PLACEHOLDERS:
        if placeholder in str(own) and placeholder not in str(prompt):
            raise UsageError(f"The prompt lacks {placeholder}, which the harness {harness_name} fills in. Add it.")


def _prompt_text(harness: Harness, name: str, value: str) -> str:
    """A prompt is a file of the user's or of the harness's, or else the text itself if it can be no file's name."""
    if "\n" in value or len(value.encode(errors="replace")) > 255:
        return value
    if (path := Path(value).expanduser()).exists():
        return read_text(path)
    if value in harness.files:
        return decode(harness.files[value].content, value)
    default = harness.settings.get(name)
    if "{" in value or not (isinstance(default, str) and default in harness.files):
        return value
    raise UsageError(f"The setting {name} names a prompt file, and there is no file '{value}'. Check the path.")


def _like(default: JsonValue, name: str, value: JsonValue) -> JsonValue:
    """The value, converted to the type of its default."""
    if default is None:
        return value
    if isinstance(default, str):
        return value if isinstance(value, str) else json.dumps(value)
    text = value.strip() if isinstance(value, str) else json.dumps(value)
    try:
        parsed: JsonValue = _TRUTH[text.lower()] if isinstance(default, bool) else json.loads(text)
    except (KeyError, ValueError, RecursionError):
        parsed = None
    if isinstance(default, float) and type(parsed) is int:
        parsed = float(parsed)
    if type(parsed) is not type(default) or (isinstance(parsed, float) and not math.isfinite(parsed)):
        kind = _KINDS.get(type(default), "a JSON object")
        raise UsageError(f"The setting {name} must be {kind}, such as {json.dumps(default)}, not '{text}'.")
    return parsed
