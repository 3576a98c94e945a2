import json
from pathlib import Path

import pytest

from benchseal.logs.sources import LogOptions, open_logs


@pytest.fixture
def read(tmp_path, monkeypatch):
    """The logs as {user: [(date, ["role: text", ...]), ...]}. `read.logs` says how the last ones were read."""
    monkeypatch.chdir(tmp_path)

    def call(content=None, name="logs.json", **options):
        if content is not None:
            text = content if isinstance(content, str | bytes) else json.dumps(content)
            Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
        Path("messages.sqlite").unlink(missing_ok=True)
        with open_logs([name], LogOptions(**options), tmp_path) as call.logs:
            return {
                user: [(s.date, [f"{turn.speaker}: {turn.text}" for turn in s.turns]) for s in load().sessions]
                for user, load in call.logs.users.items()
            }

    return call
