"""Look a cluster over before a run: is it there, and can its workers do the job?"""

# mypy: allow-untyped-calls

import asyncio
import logging
import warnings
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from distributed import Client, Security
from distributed.versions import VersionMismatchWarning

from benchseal.base.concurrency import run_until_signal, to_the_end, within
from benchseal.errors import UsageError
from benchseal.execution.cluster import worker
from benchseal.execution.sandboxes.protocol import SandboxError
from benchseal.model import SandboxName
from benchseal.version import __version__

SECONDS_TO_ANSWER = 10.0
_SECONDS_TO_DESCRIBE = 60
_TLS_ADVICE = "docs/sandboxes.md says how to set up TLS"


@dataclass(frozen=True)
class Survey:
    slots: int
    obstacles: Mapping[SandboxName, str]  # for each sandbox that some worker lacks


def survey(address: str) -> Survey:
    return run_until_signal(_survey(address))


async def _survey(address: str) -> Survey:
    async with connected(address) as client:
        threads: dict[str, int] = {}
        with suppress(TimeoutError):
            async with asyncio.timeout(SECONDS_TO_ANSWER):
                while not (threads := await present_workers(client)):
                    await asyncio.sleep(0.2)
        if not threads:
            raise SandboxError(f"The cluster at {address} has no worker. Start one with: dask worker {address}")
        return Survey(sum(threads.values()), await obstacles_of(client, threads))


@asynccontextmanager
async def connected(address: str, security: Security | None = None) -> AsyncIterator[Client]:
    """Without `security`, TLS is set up by Dask's own configuration."""
    _check_address(address)
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # its failures reach the user in our words
    warnings.filterwarnings("ignore", category=VersionMismatchWarning)  # no data passes through Dask
    try:
        security = security or Security()
        if address.startswith("tls://") and not security.get_connection_args("client")["ssl_context"]:
            raise ValueError("no certificate is configured")
    except (OSError, ValueError) as error:
        raise UsageError(f"TLS cannot be used for {address}: {error}. {_TLS_ADVICE}.") from None
    client = Client(address, security=security, timeout=SECONDS_TO_ANSWER, asynchronous=True, set_as_default=False)
    try:
        try:
            await within(SECONDS_TO_ANSWER + 1, client)
        except Exception as error:  # Dask has no one class for these
            raise SandboxError(
                f"No Dask scheduler answers at {address} ({str(error) or 'timed out'}). "
                f"Check that it runs, and that both sides use TLS or neither ({_TLS_ADVICE})."
            ) from None
        yield client
    finally:
        with suppress(OSError):
            await to_the_end(within(SECONDS_TO_ANSWER, client.close()))


def _check_address(address: str) -> None:
    with suppress(ValueError):
        place = urlsplit(address if "://" in address else f"tcp://{address}")
        if place.scheme in ("tcp", "tls") and place.hostname and place.port and not place.path:
            return
    raise UsageError(
        f"--cluster takes `local` or a Dask scheduler's address, such as tls://HOST:8786, not '{address}'."
    )


async def present_workers(client: Client) -> dict[str, int]:
    """Each worker's address and its number of threads. None are present if the scheduler is gone."""
    try:
        return dict(await within(_SECONDS_TO_DESCRIBE, client.nthreads()))
    except Exception:  # Dask has no one class for these
        return {}


async def obstacles_of(client: Client, workers: Collection[str]) -> dict[SandboxName, str]:
    """Raises if a worker has not the driver's benchseal."""
    try:
        asking = client.run(worker.describe, workers=list(workers), on_error="return")
        replies = await within(_SECONDS_TO_DESCRIBE, asking)
    except OSError:
        raise SandboxError(f"The workers do not all answer ({', '.join(workers)}). Restart them.") from None
    obstacles: dict[SandboxName, str] = {}
    for address, reply in replies.items():
        if isinstance(reply, OSError):
            raise SandboxError(f"The scheduler cannot reach the worker {address}. Restart that worker.")
        if isinstance(reply, Exception) or reply["version"] != __version__:
            has = f"no usable benchseal ({reply})" if isinstance(reply, Exception) else f"benchseal {reply['version']}"
            raise SandboxError(
                f"The worker {address} has {has}, and the driver has {__version__}. Install the same version on both."
            )
        obstacles |= {name: f"On the worker {address}: {why}" for name, why in reply["obstacles"].items() if why}
    return obstacles
