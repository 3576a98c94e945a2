import json
import subprocess
from textwrap import dedent

import pytest
from memory_rig import memory_harness
from memory_standins import Provider

from benchseal.execution.harness.memories import with_memory
from benchseal.execution.harness.runtime import provide


@pytest.fixture
def scripted(monkeypatch):
    """A model that copies each turn as a fact, and embeds a text as its words. Runs reach it as their provider."""
    with Provider() as server:
        monkeypatch.setenv("HG_AGENT_BASE_URL", server.url)
        monkeypatch.setenv("HG_AGENT_API_KEY", "unused")
        yield server


@pytest.fixture
def alone(tmp_path, scripted):
    """`alone(memory, script)` runs Python with that memory's packages and none of benchseal.

    It gives the JSON that was printed last. The script's folder is `tmp_path`, and
    the OpenAI SDK in it reaches the scripted model.
    """

    def run(memory, script, exit_code=0, **variables):
        runtime = provide(with_memory(memory_harness(), memory))
        (tmp_path / "script.py").write_text(dedent(script))
        found = {"PYTHONPATH": runtime.packages, "NODE": runtime.node or "", "NODE_MODULES": runtime.node_modules or ""}
        environment = {"HOME": tmp_path, **found, **scripted.variables, **variables}
        command = [runtime.python, "-S", "script.py"]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == exit_code, done.stderr
        return None if exit_code else json.loads(done.stdout.splitlines()[-1])

    return run
