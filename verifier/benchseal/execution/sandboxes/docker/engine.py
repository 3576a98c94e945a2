"""The Docker engine, through its SDK: find it, and run containers that are locked down and never outlive us."""

import secrets
import socket
import struct
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import docker
from docker.constants import DEFAULT_DOCKER_API_VERSION
from docker.errors import APIError, NotFound
from docker.types import LogConfig, Mount

from benchseal import limits
from benchseal.execution.sandboxes.protocol import Limits, SandboxError

LABEL = "benchseal"
USER = 65534

_SECONDS_TO_ANSWER = 4
_SECONDS_PER_CALL = 120
_SECONDS_UNTIL_STALE = 3600
_STREAM_HEADER = struct.Struct("!BxxxI")  # the engine's own framing: 1 for stdout or 2 for stderr, and the size


@dataclass(frozen=True)
class Blueprint:
    image: str
    command: Sequence[str]
    caps: Limits = field(default_factory=Limits)
    read_only: Mapping[str, Path] = field(default_factory=dict)
    writable: Mapping[str, int] = field(default_factory=dict)  # the size of each
    folder: str = "/"


def connect() -> docker.APIClient:
    """The engine that DOCKER_HOST or the current Docker context names."""
    found: Future[tuple[docker.APIClient, str]] = Future()

    def ask() -> None:
        try:
            with docker.from_env(timeout=_SECONDS_TO_ANSWER, version=DEFAULT_DOCKER_API_VERSION).api as first:
                facts = _ping(first)
            api = docker.from_env(timeout=_SECONDS_PER_CALL, version=facts["Api-Version"]).api
            found.set_result((api, facts.get("OSType", "linux")))
        except Exception as error:  # each transport has errors of its own
            found.set_exception(error)

    # Not every transport keeps to the SDK's time-out.
    threading.Thread(target=ask, daemon=True).start()
    try:
        api, system = found.result(_SECONDS_TO_ANSWER)
    except Exception as error:
        raise SandboxError(
            f"No Docker engine answers ({_cause(error)}). Start Docker, and check that `docker version` works for you."
        ) from None
    if system != "linux":
        raise SandboxError(f"The Docker engine runs {system} containers. Switch it to Linux containers.")
    return api


def _ping(api: docker.APIClient) -> Mapping[str, str]:
    """What the engine says of itself. Podman takes seconds over the usual question, `version`."""
    headers: Mapping[str, str] = api.get(f"{api.base_url}/_ping", timeout=api.timeout).headers
    if "Api-Version" not in headers:
        raise ConnectionError("something else does")
    return headers


@contextmanager
def engine_errors(failed_to: str, advice: str = "Run `benchseal doctor`.") -> Iterator[None]:
    try:
        yield
    except SandboxError:
        raise
    except Exception as error:  # each transport has errors of its own
        raise SandboxError(f"Docker could not {failed_to}: {_cause(error)}. {advice}") from error


def _cause(error: BaseException) -> str:
    if isinstance(error, APIError):
        return str(error.explanation or error).strip().rstrip(".")
    while (deeper := error.__cause__ or error.__context__) and not isinstance(error, TimeoutError):
        error = deeper
    return "timed out" if isinstance(error, TimeoutError) else getattr(error, "strerror", None) or str(error)


def remove_stale(api: docker.APIClient) -> None:
    """A driver that is killed between making a container and starting it leaves one that never ran."""
    for container in api.containers(all=True, filters={"label": LABEL, "status": "created"}):
        if container["Created"] < time.time() - _SECONDS_UNTIL_STALE:
            with suppress(APIError):
                api.remove_container(container["Id"], v=True)


@lru_cache(maxsize=1)
def _ownership(api: docker.APIClient) -> str:
    """The options that make a tmpfs the user's own, and empty. Podman spells these its own way."""
    return "U,notmpcopyup" if "Libpod-Api-Version" in _ping(api) else f"uid={USER}"


class Container:
    """The engine closes its input when we are gone, however we went, and removes it once it has ended."""

    def __init__(self, api: docker.APIClient, blueprint: Blueprint) -> None:
        self._api, self._blueprint, self._name = api, blueprint, f"benchseal-{secrets.token_hex(8)}"
        self.complaints = b""  # the end of its standard error

    def start(self) -> socket.socket:
        """A socket that is joined to the container's standard input and output."""
        self._create()
        attached = self._api.attach_socket(self._name, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
        # What the SDK returns may be a named pipe, which no event loop can wait on. Threads can.
        stream, (ours, theirs) = getattr(attached, "_sock", attached), socket.socketpair()
        stream.settimeout(None)
        threading.Thread(target=self._carry, args=(attached, stream, ours), daemon=True).start()
        try:
            self._api.start(self._name)
        except BaseException:
            theirs.close()
            raise
        return theirs

    def remove(self, tries: int = 20) -> None:
        with suppress(NotFound):
            try:
                self._api.remove_container(self._name, force=True, v=True)
            except APIError as error:
                if error.status_code == 409:  # the engine is already at it
                    self._api.wait(self._name, timeout=_SECONDS_PER_CALL, condition="removed")
                elif tries > 1:  # Podman fails while the container is ending by itself
                    time.sleep(0.1)
                    self.remove(tries - 1)
                else:
                    raise

    def _create(self) -> None:
        plan, caps = self._blueprint, self._blueprint.caps
        # Files in memory count towards the kernel's limit, so that is only the backstop. Process 1 applies ours.
        memory = caps.memory + caps.tmp + sum(plan.writable.values()) + 64 * limits.MB
        host = self._api.create_host_config(
            network_mode="none",
            ipc_mode="private",
            read_only=True,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            mem_limit=memory,
            memswap_limit=memory,
            pids_limit=caps.processes + 1,
            shm_size=caps.tmp,
            tmpfs={path: f"exec,size={size},mode=0777,{_ownership(self._api)}" for path, size in plan.writable.items()},
            mounts=[Mount(path, str(source), "bind", read_only=True) for path, source in plan.read_only.items()],
            log_config=LogConfig(type=LogConfig.types.NONE),
            init=False,
            auto_remove=True,
        )
        self._api.create_container(
            plan.image,
            name=self._name,
            entrypoint=list(plan.command),
            working_dir=plan.folder,
            user=f"{USER}:{USER}",
            hostname="sandbox",
            stdin_open=True,
            labels=[LABEL],
            healthcheck={"test": ["NONE"]},
            use_config_proxy=False,  # a proxy's URL may hold a password
            host_config=host,
        )

    def _carry(self, attached: Any, stream: Any, ours: socket.socket) -> None:
        sending = threading.Thread(target=_carry_input, args=(ours, stream), daemon=True)
        sending.start()
        with suppress(Exception):  # the end of a named pipe is no OSError
            while True:
                source, size = _STREAM_HEADER.unpack(_read(stream, _STREAM_HEADER.size))
                if source == 1:
                    ours.sendall(_read(stream, size))
                else:
                    self.complaints = (self.complaints + _read(stream, size))[-1000:]
        for end in (ours, stream):
            with suppress(Exception):
                end.shutdown(socket.SHUT_RDWR)
        sending.join()
        for resource in (ours, getattr(attached, "_response", attached), stream):
            with suppress(Exception):
                resource.close()


def _carry_input(ours: socket.socket, stream: Any) -> None:
    with suppress(Exception):
        while data := ours.recv(1 << 16):
            stream.sendall(data)
    with suppress(Exception):
        stream.shutdown(socket.SHUT_WR)


def _read(stream: Any, size: int) -> bytearray:
    content, filled = bytearray(size), 0
    while filled < size:
        # On a named pipe only `recv_into` can wait while another thread writes.
        if not (count := stream.recv_into(memoryview(content)[filled:])):
            raise EOFError
        filled += count
    return content


def output_of(api: docker.APIClient, blueprint: Blueprint, limit: int) -> bytes:
    """What a short command prints, up to the limit."""
    container = Container(api, blueprint)
    try:
        with container.start() as stream, stream.makefile("rb") as output:
            stream.settimeout(_SECONDS_PER_CALL)
            return output.read(limit)
    finally:
        container.remove()
