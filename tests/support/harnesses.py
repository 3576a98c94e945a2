"""Small harnesses for tests."""

import json
import textwrap
import time
from pathlib import Path

PRELUDE = """
import json, os, sys, time
from pathlib import Path
TASK, STATE, OUT = (Path(os.environ["BENCHSEAL_" + name]) for name in ("TASK", "STATE", "OUT"))
SETTINGS = json.loads((TASK / "settings.json").read_text())
QUESTIONS = json.loads((TASK / "questions.json").read_text()) if (TASK / "questions.json").exists() else None
def save(answers): (OUT / "answers.json").write_text(json.dumps(answers))
"""


def write_harness(folder, answer, prepare=None, toml=""):
    """`answer` and `prepare` are Python, with TASK, STATE, OUT, SETTINGS, QUESTIONS and save(answers) at hand."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    lines = ['name = "test"']
    for command, code in {"answer": answer, "prepare": prepare}.items():
        if code is not None:
            (folder / f"{command}.py").write_text(PRELUDE + textwrap.dedent(code), encoding="utf-8")
            lines.append(f'{command} = ["python3", "{command}.py"]')
    (folder / "harness.toml").write_text("\n".join([*lines, textwrap.dedent(toml)]), encoding="utf-8")
    return folder


def stored_answers(run, sample_id="conv-1", trial=1):
    return json.loads(Path(run, "attempts", sample_id, str(trial), "answers.json").read_bytes())


def processes_with(marker):
    """The ids of live processes that have the marker in their command line."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if marker.encode() in path.read_bytes():
                found.append(int(path.parent.name))
        except OSError:
            continue
    return found


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the awaited condition never came"
        time.sleep(0.02)
