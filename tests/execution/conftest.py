import asyncio
import shutil

import pytest
from engine_rig import PYTHON_IMAGE, can_make_namespaces, own_engine

from benchseal.execution.choice import open_sandbox
from benchseal.execution.harness.harness import configure, load_harness
from benchseal.execution.harness.memories import with_memory
from benchseal.execution.memory.process import running_memory
from benchseal.execution.sandboxes.protocol import Limits
from benchseal.execution.sandboxes.watching import Log
from benchseal.gateway.clock import Clock
from support.harnesses import wait_until


@pytest.fixture(scope="session")
def engine(needs):
    if not can_make_namespaces():
        pytest.skip("needs root, with the right to make namespaces, to start a Docker engine")
    needs(not shutil.which("dockerd") and "needs dockerd: apt-get install docker.io")
    with own_engine() as (host, api):
        api.host = host
        yield api


@pytest.fixture
def docker(engine, monkeypatch):
    """Every test that uses Docker also proves that it leaves no container and no volume."""
    monkeypatch.setenv("DOCKER_HOST", engine.host)
    monkeypatch.setenv("BENCHSEAL_DOCKER_IMAGE", PYTHON_IMAGE)
    yield "docker"
    wait_until(lambda: not engine.containers(all=True) and not engine.volumes()["Volumes"], 20)


class NoGateway:
    def door(self):
        return None

    def variables(self, origin):
        return {}


@pytest.fixture
def drive(tmp_path):
    """Runs `script(start)`, where `start()` is a new process of the memory on the same state."""

    def run(source, script, sandbox="none"):
        (tmp_path / "mine.py").write_text(source)
        harness = configure(with_memory(load_harness("memory"), str(tmp_path / "mine.py")), {})
        options = {"state": tmp_path / "state", "scope": "scope", "log": Log(1 << 20)}

        async def go():
            async with open_sandbox(sandbox, harness, Limits()) as place:
                await script(lambda: running_memory(harness, place, NoGateway(), Clock(60), **options))

        asyncio.run(go())
        return options["log"].kept().decode()

    return run
