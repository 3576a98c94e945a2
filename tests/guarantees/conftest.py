import pytest
from planted_defects import MODEL_REPLY

from benchseal.guarantee import model_calls, script


@pytest.fixture(autouse=True)
def short_waits(monkeypatch, bwrap):
    """perf/guarantee_controls.py runs with the real ones."""
    monkeypatch.setattr(script, "_PAUSES", (0.15,))
    monkeypatch.setattr(model_calls, "_SECONDS_OF_A_FAULT", 0.1)


@pytest.fixture
def model(provider):
    provider.respond = lambda seen: MODEL_REPLY
    return provider
