"""`--cluster local`: a Dask cluster on loopback, in processes that never see the driver's keys."""

# mypy: allow-untyped-calls

import asyncio
import logging
import os
import pickle
import re
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import dask
from distributed import LocalCluster, Security

from benchseal.base.concurrency import to_the_end, within
from benchseal.execution.sandboxes.protocol import SandboxError

_WORKERS = 2  # a worker only supervises: the sandboxes are processes of their own
_SLOTS = 512  # --jobs is the limit
_SECONDS_TO_START = 120
_SECONDS_TO_STOP = 20

# What it takes to start Python, find a sandbox, and install a harness's packages.
_VARIABLES = (
    *("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "LD_LIBRARY_PATH", "PYENV_ROOT", "UV_PYTHON_INSTALL_DIR"),
    *("SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"),
    "NODE_EXTRA_CA_CERTS",
    *("DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "DOCKER_CERT_PATH", "DOCKER_TLS_VERIFY"),
    *("BENCHSEAL_CACHE", "BENCHSEAL_DOCKER_IMAGE"),
)
_INSTALLERS = re.compile("PIP_|NPM_CONFIG_", re.IGNORECASE)
_NO_MONITORING = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.tick.interval": "1s",
}


@asynccontextmanager
async def local_cluster() -> AsyncIterator[tuple[str, Security]]:
    # Whoever can connect to Dask can run code, so even loopback gets TLS, with a certificate made for this run.
    security = Security.temporary()
    passed = {
        name: value for name, value in os.environ.items() if name.upper() in _VARIABLES or _INSTALLERS.match(name)
    }
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"),
        env={**passed, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        start_new_session=True,  # Ctrl-C is for the driver, which then ends things in order
    )
    assert process.stdin and process.stdout
    try:
        process.stdin.write(pickle.dumps(security))
        address = b""
        with suppress(TimeoutError):
            address = await within(_SECONDS_TO_START, process.stdout.readline())
        if not address:
            raise SandboxError("The local Dask cluster did not start. Check the free memory, or leave --cluster out.")
        yield address.decode().strip(), security
    finally:
        process.stdin.close()
        await to_the_end(_stopped(process))


async def _stopped(process: asyncio.subprocess.Process) -> None:
    try:
        await within(_SECONDS_TO_STOP, process.wait())
    except TimeoutError:
        with suppress(ProcessLookupError):
            process.kill()


def serve() -> None:
    """Print the scheduler's address, and run until standard input closes, as it does even if the driver is killed."""
    with (
        dask.config.set(_NO_MONITORING),
        LocalCluster(
            n_workers=_WORKERS,
            threads_per_worker=_SLOTS,
            memory_limit=0,
            host="127.0.0.1",
            protocol="tls://",
            security=pickle.load(sys.stdin.buffer),
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # else a port is opened on every interface
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        print(cluster.scheduler_address, flush=True)
        sys.stdin.buffer.read()
