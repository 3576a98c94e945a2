import shutil

import pytest
from engine_rig import PYTHON_IMAGE, can_make_namespaces, own_engine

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
