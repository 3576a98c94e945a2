"""A harness's settings: their types, their rules, and secrets."""

import json

import pytest

from benchseal.errors import UsageError
from benchseal.execution.harness.secret_settings import refuse_secrets

SECRET = "q7Xk29fLp0aZ4mN8r1Tb"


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
