"""The sandbox for any system: a container for each command, with no network and no socket of the host's."""

import asyncio
import marshal
import re
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass, replace
from pathlib import Path

from docker import APIClient

from benchseal.base.concurrency import first_of, to_the_end, within
from benchseal.errors import UsageError
from benchseal.execution.harness.harness import write_folder
from benchseal.execution.harness.interpreters import KIT_NEEDS, fits
from benchseal.execution.harness.model_files import fetch_models
from benchseal.execution.harness.npm import install_npm
from benchseal.execution.harness.packages import install_packages
from benchseal.execution.harness.runtime import environment_of
from benchseal.execution.sandboxes.docker.engine import USER, Blueprint, Container, connect, engine_errors, remove_stale
from benchseal.execution.sandboxes.docker.image import Image, borrow_python, default_image, find_image, node_in
from benchseal.execution.sandboxes.folders import StateError, account_files, collect, staged, task_folder
from benchseal.execution.sandboxes.protocol import (
    GATEWAY_PORT,
    OUTPUT_FILES,
    Launch,
    Layout,
    Limits,
    Outcome,
    SandboxError,
)
from benchseal.execution.sandboxes.watching import Breach, Log, out_of_memory, time_out
from benchseal.execution.sandboxes.wire import frames, tunnel
from benchseal.execution.sandboxes.wire.folders import receive_folder, send_folder
from benchseal.execution.sandboxes.wire.stream import Wire, WireError
from benchseal.model import Environment, Harness, SandboxName, SourceFile

_INIT = "/benchseal/init"
_START = f"import sys; sys.path.append('{_INIT}'); from ours.docker.inside import init; init.main()"
_SECONDS_TO_HAND_OVER = 300  # for a state of the largest size, through a virtual machine
_START_ADVICE = "The engine must run on this machine and see its temporary and cache folders (see docs/sandboxes.md)."


@asynccontextmanager
async def open_docker(harness: Harness, caps: Limits) -> AsyncIterator["Docker"]:
    with closing(connect()) as api, staged(harness) as staging:
        with engine_errors("list its containers"):
            remove_stale(api)
        image = find_image(api, harness.image or default_image())
        _check_python(harness, image)
        inside, accounts = Layout(), account_files(USER)
        write_folder({name: SourceFile(content) for name, content in accounts.items()}, staging / "etc")
        read_only = {
            _INIT: staging / "init",
            inside.harness: staging / "harness",
            inside.library: staging / "lib",
            inside.packages: install_packages(harness, image.platform) if image.platform else None,
            inside.node_modules: install_npm(harness.npm, node_in(api, image), harness.recorded)
            if harness.npm
            else None,
            inside.models: fetch_models(harness),
            **{f"/etc/{name}": staging / "etc" / name for name in accounts},
        }
        # The engine would make each volume that an image declares a writable folder of any size.
        writable = dict.fromkeys((*image.volumes, inside.tmp), caps.tmp)
        blueprint = Blueprint(
            image.id,
            _stage_init(api, image, staging / "init"),
            caps,
            {path: source for path, source in read_only.items() if source},
            writable | {inside.state: caps.state, inside.out: caps.output},
            inside.harness,
        )
        python = image.platform.python_version if image.platform else None
        environment = environment_of(python, read_only[inside.packages], read_only[inside.node_modules])
        yield Docker(api, blueprint, image.variables, staging, image.digest, environment)


def _check_python(harness: Harness, image: Image) -> None:
    if harness.image and not (harness.requirements or harness.python):
        return  # it may be written in any language
    wanted = harness.python or KIT_NEEDS
    if not (image.platform and fits(image.platform.python_version, wanted)):
        has = f"Python {image.platform.python_version}" if image.platform else "no python3"
        raise UsageError(
            f"The harness {harness.name} needs Python {wanted}, and the image {image.reference} has {has}. "
            "Name another as `image` in harness.toml, or in BENCHSEAL_DOCKER_IMAGE."
        )


def _stage_init(api: APIClient, image: Image, folder: Path) -> tuple[str, ...]:
    here = Path(__file__).parents[1]
    sources = (here / "wire/frames.py", here / "answer_count.py", *here.glob("docker/inside/*.py"))
    files = {path.relative_to(here).as_posix(): SourceFile(path.read_bytes()) for path in sources}
    write_folder(files, folder / "ours")
    has_python = image.platform and fits(image.platform.python_version, KIT_NEEDS)
    python = ("python3",) if has_python else borrow_python(api, folder / "python", f"{_INIT}/python")
    return (*python, "-I", "-S", "-X", "utf8", "-c", _START)


@dataclass(frozen=True)
class Docker:
    api: APIClient
    blueprint: Blueprint
    image_variables: Mapping[str, str]
    staging: Path
    image: str
    environment: Environment
    name: SandboxName = "docker"

    async def run(self, launch: Launch) -> Outcome:
        try:
            async with AsyncExitStack() as resources:
                task = resources.enter_context(task_folder(launch, self.staging))
                read_only = {**self.blueprint.read_only, Layout().task: task}
                container = Container(self.api, replace(self.blueprint, read_only=read_only))
                return await self._converse(launch, await _start(container, resources))
        except (WireError, TimeoutError) as error:
            said = container.complaints.decode(errors="replace").strip().rpartition("\n")[2]
            raise SandboxError(
                f"The container was lost: {said or str(error) or 'it stopped answering'}. Check that Docker is running."
            ) from error
        except OSError as error:
            raise SandboxError(f"The harness's folders failed: {error.strerror}. Check the free disk space.") from error

    async def _converse(self, launch: Launch, wire: Wire) -> Outcome:
        caps = self.blueprint.caps
        async with asyncio.timeout(_SECONDS_TO_HAND_OVER):
            await wire.send_message(self._orders(launch))
            await send_folder(wire, launch.state_from)
            await wire.receive(frames.STARTED)
        log = Log(caps.log)
        ending = await _supervise(launch, wire, log, caps)
        with tempfile.TemporaryDirectory(dir=self.staging) as name:
            out, fault = Path(name, "out"), None
            try:
                async with asyncio.timeout(_SECONDS_TO_HAND_OVER):
                    await receive_folder(wire, out, len(OUTPUT_FILES) * caps.output)
                    if launch.state_to:
                        await receive_folder(wire, launch.state_to, caps.state)
            except StateError as error:
                fault = str(error)
            outcome = collect(replace(launch, state_to=None), ending, log.kept(), out, out, caps)
        return outcome.spoiled(fault)

    def _orders(self, launch: Launch) -> bytes:
        inside, caps, own = Layout(), self.blueprint.caps, self.image_variables
        environment = {**own, **inside.environment(launch)}
        for name in ("PATH", "PYTHONPATH", "NODE_PATH"):
            if own.get(name):
                environment[name] = f"{own[name]}:{environment[name]}"
        orders = {
            "command": list(launch.command),
            "environment": environment,
            "memory": caps.memory,
            "port": GATEWAY_PORT if launch.door else 0,
            "state": inside.state.encode(),
            "keep_state": bool(launch.state_to),
            "out": inside.out.encode(),
            "outputs": [name.encode() for name in OUTPUT_FILES],
            "output_limit": caps.output,
        }
        return marshal.dumps(orders, 2)  # a version that the image's Python reads too


async def _start(container: Container, resources: AsyncExitStack) -> Wire:
    starting = asyncio.ensure_future(asyncio.to_thread(container.start))

    async def remove() -> None:
        await asyncio.wait([starting])  # else it could come to be after its removal
        if not starting.exception():
            starting.result().close()  # first, since the engine removes no container whose output waits to be read
        with engine_errors("remove a container"):
            await asyncio.to_thread(container.remove)

    resources.push_async_callback(lambda: to_the_end(remove()))
    with engine_errors("start a container", _START_ADVICE):
        stream = await asyncio.shield(starting)
    wire = Wire(*await asyncio.open_connection(sock=stream.dup()))
    resources.callback(wire.close)
    return wire


async def _supervise(launch: Launch, wire: Wire, log: Log, caps: Limits) -> int | Breach:
    connections = tunnel.Tunnel(wire, launch.door)

    async def listen() -> int | Breach:
        frame = await connections.carry(
            {frames.LOG: lambda got: log.add(got.content), frames.ANSWERED: lambda got: launch.answered(got.number)}
        )
        if frame.content == frames.OUT_OF_MEMORY:
            return out_of_memory(caps)
        if not re.fullmatch(rb"-?\d{1,3}", frame.content):
            raise WireError("it sent no exit code")
        return int(frame.content)

    listening = asyncio.ensure_future(listen())
    try:
        ending = await first_of(asyncio.shield(listening), time_out(launch), log.flood())
        connections.close()
        wire.post(frames.STOP)
        await within(_SECONDS_TO_HAND_OVER, listening)
        return ending
    finally:
        connections.close()
        listening.cancel()
