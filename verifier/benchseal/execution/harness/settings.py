"""A harness's settings: its defaults, the user's `--set`, and prompts read from their files."""

import json
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, FiniteFloat, Json, JsonValue, TypeAdapter, ValidationError

from benchseal.base.textfiles import decode, read_text
from benchseal.errors import UsageError, unknown
from benchseal.model import Harness, SettingRule, Settings

_PLACEHOLDERS = ("{question}", "{context}", "{conversation}")
_KINDS: dict[type, tuple[Any, str]] = {
    bool: (bool, "true or false"),
    int: (int, "a whole number"),
    float: (FiniteFloat, "a number"),
    list: (Json[list[JsonValue]], "a JSON list, such as [1, 2]"),
    dict: (Json[dict[str, JsonValue]], 'a JSON object, such as {"key": 1}'),
}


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
        _check_rule(name, rule, settings[name])


def _check_rule(name: str, rule: SettingRule, value: JsonValue) -> None:
    if rule.optional and value == "":
        return
    if rule.choices and value not in rule.choices:
        raise UsageError(f"The setting {name} must be one of {', '.join(map(str, rule.choices))}, not '{value}'.")
    if (rule.minimum, rule.maximum) != (None, None):
        _parsed(name, value, float, ge=rule.minimum, le=rule.maximum)
    if rule.json_object:
        _parsed(name, value, dict)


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
    return as_typed(value) if isinstance(default, str) else _parsed(name, value, type(default))


def _parsed(name: str, value: JsonValue, kind: type, **bounds: Any) -> JsonValue:
    annotation, wanted = _KINDS[kind]
    bounded: Any = Annotated[annotation, Field(**bounds)]
    try:
        return TypeAdapter[JsonValue](bounded).validate_python(as_typed(value).strip())
    except ValidationError as error:
        limit = error.errors()[0].get("ctx", {})
        wanted = (
            f"{limit['ge']:g} or more" if "ge" in limit else f"{limit['le']:g} or less" if "le" in limit else wanted
        )
        raise UsageError(f"The setting {name} must be {wanted}, not '{as_typed(value)}'.") from None


def as_typed(value: JsonValue) -> str:
    """A setting's value as `--set` takes it."""
    return value if isinstance(value, str) else json.dumps(value)
