"""One trial of one task: ingest, deliver the questions, clean up."""

from collections.abc import Awaitable, Callable
from contextlib import ExitStack

from benchseal.base.concurrency import first_of
from benchseal.execution.commands import Commands
from benchseal.execution.memory.steps import MemorySteps
from benchseal.execution.sandboxes.protocol import SandboxError
from benchseal.execution.work import AttemptResult, AttemptSpec, RunContext, Work, new_scope
from benchseal.gateway.client import Client
from benchseal.gateway.server import Server

__all__ = ["AttemptResult", "AttemptSpec", "RunContext", "new_scope", "run_attempt", "run_cleanup"]

_CLEANUP_SECONDS = 120


async def run_attempt(context: RunContext, spec: AttemptSpec, client: Client) -> AttemptResult:
    return await _carry_out(_answer_and_clean_up, context, spec, client)


async def run_cleanup(context: RunContext, spec: AttemptSpec, client: Client) -> str | None:
    """Only the `cleanup` of an attempt that did not get to it. Returns why it failed, if it did."""
    return (await _carry_out(_clean_up, context, spec, client)).attempt.reason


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


def _steps(work: Work) -> Commands | MemorySteps:
    return MemorySteps(work) if work.context.harness.operations else Commands(work)
