"""One trial of one task: ingest, deliver the questions, clean up."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from benchseal.base.concurrency import first_of
from benchseal.execution.commands import Commands
from benchseal.execution.sandboxes.protocol import GATEWAY, Launch, Outcome, SandboxError
from benchseal.execution.work import AttemptResult, AttemptSpec, RunContext, Work, new_scope
from benchseal.gateway.client import Client
from benchseal.gateway.clock import Clock
from benchseal.gateway.server import Server

if TYPE_CHECKING:
    from benchseal.execution.memory.steps import MemorySteps

__all__ = ["AttemptResult", "AttemptSpec", "RunContext", "new_scope", "run_attempt", "run_cleanup", "run_command"]

_CLEANUP_SECONDS = 120


async def run_attempt(context: RunContext, spec: AttemptSpec, client: Client) -> AttemptResult:
    return await _carry_out(_answer_and_clean_up, context, spec, client)


async def run_cleanup(context: RunContext, spec: AttemptSpec, client: Client) -> str | None:
    """Only the `cleanup` of an attempt that did not get to it. Returns why it failed, if it did."""
    return (await _carry_out(_clean_up, context, spec, client)).attempt.reason


async def run_command(
    context: RunContext, client: Client, task_files: Mapping[str, bytes], state_from: Path, state_to: Path
) -> Outcome:
    """Runs the harness's `answer` on these files, with no task. After an outage, `client.failure` says why it ended."""

    async def broken_off() -> Outcome:
        await client.stay_open()
        return Outcome(client.failure, {}, b"")

    client.clock = Clock(context.timeout)
    async with Server(client) as server:
        variables = {"BENCHSEAL_SANDBOX": context.sandbox_name, **server.variables(GATEWAY)}
        command, deadline = context.harness.answer, client.clock.expired
        launch = Launch(command, task_files, new_scope(), deadline, variables, server.door(), state_from, state_to)
        outcome = await first_of(context.sandbox.run(launch), broken_off())
        await client.close()
    return outcome


async def _carry_out(
    job: Callable[[Work], Awaitable[None]], context: RunContext, spec: AttemptSpec, client: Client
) -> AttemptResult:
    with ExitStack() as folders:
        async with Server(client) as server:
            work = Work(context, spec, client, server, folders)
            try:
                # Whatever the harness would make of an outage, it does not get to finish on one.
                await first_of(job(work), client.stay_open())
            except SandboxError as error:
                client.fail(str(error))
            await client.close()
    return work.result()


async def _answer_and_clean_up(work: Work) -> None:
    work.allow(work.context.timeout)
    await _steps(work).ingest_and_answer()
    if work.context.harness.cleanup and not work.spec.primed:
        await _clean_up(work)


async def _clean_up(work: Work) -> None:
    work.client.phase = "cleanup"
    work.allow(_CLEANUP_SECONDS)
    if failure := await _steps(work).clean_up():
        work.fail("cleanup", f"could not clean up: it {failure}")
    work.cleaned_up = not (failure or work.client.failure)


def _steps(work: Work) -> "Commands | MemorySteps":
    if not work.context.harness.operations:
        return Commands(work)
    from benchseal.execution.memory.steps import MemorySteps

    return MemorySteps(work)
