"""A harness's settings: their types, their rules, and secrets."""

import json

import pytest

from benchseal.errors import UsageError
from benchseal.execution.harness.secret_settings import refuse_secrets
from benchseal.execution.harness.settings import resolve_settings
from benchseal.model import Harness, Needs

SECRET = "q7Xk29fLp0aZ4mN8r1Tb"
DEFAULTS = {"flag": True, "count": 3, "share": 0.5, "names": [], "table": {}, "text": "", "heat": ""}
RULES = {"count": {"minimum": 1}, "heat": {"minimum": 0, "maximum": 2, "optional": True}}
HARNESS = Harness("mine", {}, {}, ("true",), settings=DEFAULTS, needs=Needs(settings=RULES))


def test_a_value_takes_the_type_of_its_default():
    given = {"flag": " Off", "count": "7", "share": 1, "names": '["a"]', "table": {"a": 1}, "text": 5, "heat": 0.5}
    expected = {"flag": False, "count": 7, "share": 1.0, "names": ["a"], "table": {"a": 1}, "text": "5", "heat": "0.5"}
    assert json.dumps(resolve_settings(HARNESS, given)) == json.dumps(expected)


@pytest.mark.parametrize(
    ("name", "value", "wanted"),
    [
        ("flag", "maybe", "true or false"),
        ("count", "2.5", "a whole number"),
        ("count", True, "a whole number"),
        ("count", 0, "1 or more"),
        ("share", "nan", "a number"),
        ("names", "{}", "a JSON list"),
        ("names", "[" * 100_000, "a JSON list"),
        ("heat", "warm", "a number"),
        ("heat", "2.5", "2 or less"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_wrong_value_is_refused_with_what_is_wanted(name, value, wanted):
    with pytest.raises(UsageError, match=f"{name} must be {wanted}"):
        resolve_settings(HARNESS, {name: value})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("api_key", "correct horse battery"),
        ("DB_PASSWORD", SECRET),
        ("zep_key", SECRET),
        ("url", f"postgresql://me:{SECRET}@db/notes"),
        ("config", json.dumps({"llm": {"apiKey": SECRET}})),
        ("headers", [{"Authorization": f"Bearer {SECRET}"}]),
        ("note", f"use sk-{SECRET}{SECRET}"),
    ],
)
def test_a_secret_is_refused_and_not_shown(name, value):
    with pytest.raises(UsageError, match=f"The setting {name} holds") as refusal:
        refuse_secrets({"top_k": 5, name: value})
    assert SECRET not in str(refusal.value)


def test_a_placeholder_or_a_name_that_only_sounds_secret_passes():
    passing = {"api_key": "unused", "password": "", "sort_key": "created_at_descending", "stop_token": "<|endoftext|>"}
    assert refuse_secrets(passing | {"max_tokens": 100, "url": "postgresql://me:postgres@127.0.0.1/notes"}) is None
