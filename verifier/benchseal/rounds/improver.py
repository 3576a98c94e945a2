"""Find an improver, and run it in a sandbox on a copy of the harness."""

import secrets
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from benchseal import limits
from benchseal.base import locations
from benchseal.base.concurrency import first_of
from benchseal.base.textfiles import read_bytes
from benchseal.errors import BenchsealError, UsageError, suggest
from benchseal.execution.choice import choose_sandbox
from benchseal.execution.harness.harness import read_folder
from benchseal.execution.sandboxes.protocol import GATEWAY, Launch, Outcome
from benchseal.gateway.client import Client
from benchseal.gateway.clock import Clock
from benchseal.gateway.live import live_gateway
from benchseal.gateway.proof import FailedCalls, Proof
from benchseal.gateway.record import Record, read_calls
from benchseal.gateway.server import Server
from benchseal.model import Harness, SourceFile
from benchseal.running.attempts import open_context
from benchseal.running.plan import Plan

_BUNDLED = locations.HARNESSES / "improvers"


def load_improver(reference: str) -> Harness:
    """An improver is one file. To a sandbox it is a harness like any other."""
    bundled = {path.stem: path for path in sorted(_BUNDLED.glob("*.py"))}
    path = bundled.get(reference) or Path(reference).expanduser()
    if not path.is_file():
        raise UsageError(f"Unknown improver '{reference}'. {suggest(reference, ['none', *bundled])} Or give its file.")
    content = read_bytes(path, limits.HARNESS_BYTES)
    if path.suffix != ".py" and not content.startswith((b"#!", b"\x7fELF")):
        raise UsageError(f"{path} cannot be run. Give a Python file, a Linux program, or a script that starts with #!.")
    name = "improver.py" if path.suffix == ".py" else "improver"
    return Harness(
        name=reference if reference in bundled else path.name,
        files={name: SourceFile(content, executable=True)},
        kit=read_folder(locations.HARNESSES / "kit"),
        answer=("python3", name) if path.suffix == ".py" else (f"./{name}",),
        bundled=reference in bundled,
    )


def plan_improver(train: Plan) -> Plan:
    """It runs on this machine with the run's models, but without its stores, which could hold the dev pool."""
    improver, spec = load_improver(train.spec.improver), train.spec.model_copy(update={"cluster": None})
    access = replace(train.access, services=())
    return replace(train, spec=spec, harness=improver, access=access, sandbox=choose_sandbox(spec, improver).sandbox)


async def run_improver(plan: Plan, feedback: Mapping[str, bytes], before: Path, after: Path, calls: Path) -> Outcome:
    """Its own failure is in the outcome. Ours or a provider's is raised, since the round is then still to be made."""

    async def broken() -> Outcome:
        await client.stay_open()
        return Outcome(client.failure, {}, b"")

    proof = Proof(plan.harness.bundled)
    for call in read_calls(calls):
        proof.add(call.route, call.as_reply(), FailedCalls())
    proof.resume()
    async with live_gateway(plan.spec, [calls]) as gateway, open_context(plan) as context:
        client = Client(gateway, plan.access, Record.for_another_try(calls), proof=proof)
        client.clock = Clock(plan.spec.timeout)
        async with Server(client) as server:
            launch = Launch(
                command=plan.harness.answer,
                task_files=feedback,
                scope=secrets.token_hex(8),
                deadline=client.clock.expired,
                variables={"BENCHSEAL_SANDBOX": plan.sandbox, **server.variables(GATEWAY)},
                door=server.door(),
                state_from=before,
                state_to=after,
            )
            outcome = await first_of(context.sandbox.run(launch), broken())
            await client.close()
    if reason := client.failure or proof.doubt(client.failed_calls, bool(outcome.failure)):
        raise BenchsealError(reason)
    return outcome
