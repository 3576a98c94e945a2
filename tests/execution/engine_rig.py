"""A Docker engine of the tests' own, and images that are made of this machine's programs, since none can be pulled."""

import io
import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from contextlib import contextmanager
from pathlib import Path

import docker

from support.harnesses import wait_until

PYTHON_IMAGE = "benchseal-test-python"
SHELL_IMAGE = "benchseal-test-shell"

_NOT_NEEDED = ("site-packages", "test", "idlelib", "tkinter", "lib2to3", "ensurepip", "pydoc_data", "turtledemo")
# Its own /run hides any other engine and holds its data. It has no network, and it ends when its input closes.
_NAMESPACES = ("unshare", "--mount", "--net", "--pid", "--fork", "--mount-proc", "--kill-child")
_START = """
mount -t tmpfs tmpfs /run && echo '{}' > /run/daemon.json || exit
if [ -d /etc/docker ]; then mount -t tmpfs tmpfs /etc/docker; fi
dockerd --host "$1" --config-file /run/daemon.json --data-root /run/data --iptables=false --bridge=none &
read -r
"""


def can_make_namespaces():
    """Only root can, and not in every container."""
    return shutil.which("unshare") and not subprocess.run([*_NAMESPACES, "true"], capture_output=True).returncode


@contextmanager
def own_engine():
    """Yields the engine's address and a client."""
    with tempfile.TemporaryDirectory(prefix="engine-") as folder:  # a socket's path must be short
        host, log = f"unix://{folder}/socket", Path(folder, "log")
        command = [*_NAMESPACES, "bash", "-c", _START, "engine", host]
        with (
            log.open("wb") as output,
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, stderr=output) as engine,
        ):
            try:
                wait_until(lambda: "API listen on" in log.read_text() or engine.poll() is not None)
            finally:
                assert "API listen on" in log.read_text(), log.read_text()
            with docker.APIClient(host) as api:
                import_image(api, PYTHON_IMAGE, _python_files(), {"usr/bin/python3": _python()})
                import_image(api, SHELL_IMAGE, with_libraries([Path("/bin/bash"), Path("/bin/cat")]), {})
                yield host, api


def _python():
    return Path(sys._base_executable).resolve()


def _python_files():
    files = []
    for parent, folders, names in os.walk(sysconfig.get_path("stdlib")):
        folders[:] = [name for name in folders if name not in _NOT_NEEDED and not name.startswith("config-")]
        files += [Path(parent, name) for name in names if ".opt-" not in name and not name.startswith("_test")]
    programs = [_python(), Path("/bin/sh"), Path("/bin/sleep"), *(path for path in files if path.suffix == ".so")]
    return {*files, *with_libraries(programs)}


def with_libraries(programs):
    listing = subprocess.run(["ldd", *programs], capture_output=True, text=True, check=False).stdout
    return {*programs, *(Path(word) for word in listing.split() if word.startswith("/") and not word.endswith(":"))}


def import_image(api, name, files, links):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", dereference=True) as archive:
        for folder in sorted({Path("/usr/bin"), *(parent for path in files for parent in path.parents[:-1])}):
            archive.addfile(_entry(str(folder), type=tarfile.DIRTYPE, mode=0o755))
        for path in filter(Path.exists, files):
            archive.add(path)
        for link, target in links.items():
            archive.addfile(_entry(link, type=tarfile.SYMTYPE, linkname=str(target)))
    api.import_image_from_data(packed.getvalue(), repository=name, changes=["ENV GREETING=hello", "VOLUME /data"])


def _entry(name, **fields):
    entry = tarfile.TarInfo(name.lstrip("/"))
    for field, value in fields.items():
        setattr(entry, field, value)
    return entry
