"""Clean up what an attempt left in a remote store when its run was killed or stopped."""

from benchseal.base.console import say
from benchseal.base.words import count
from benchseal.benchmarks.keys import AnswerKey
from benchseal.execution.attempt import AttemptSpec, run_cleanup
from benchseal.gateway.client import Client
from benchseal.gateway.gateway import Gateway
from benchseal.gateway.record import Record, read_calls
from benchseal.running.attempts import for_each, open_context
from benchseal.running.plan import Plan
from benchseal.stored.folder import AttemptFolder, RunFolder


def needs_cleanup(plan: Plan) -> bool:
    """A reused state's scope belongs to the run that made it."""
    return bool(plan.harness.cleanup and plan.access.services and not plan.spec.reuse_state)


async def clean_up_leftovers(plan: Plan, folder: RunFolder, gateway: Gateway) -> None:
    """An outage stops the run, so that the scope waits for the next resume. The harness's own failure is only told."""
    attempts = folder.attempts(plan.selection) if needs_cleanup(plan) else ()
    leftovers = [(key, attempt_dir, scope) for key, attempt_dir in attempts if (scope := _scope_left_by(attempt_dir))]
    if not leftovers:
        return

    async def clean_up(left: tuple[AnswerKey, AttemptFolder, str]) -> None:
        key, attempt_dir, scope = left
        task, _ = plan.selection.hand_out(key, plan.seed)
        client = Client(gateway, plan.access, Record(attempt_dir.calls))
        failure = await run_cleanup(context, AttemptSpec(task, state=attempt_dir.state, scope=scope), client)
        if client.failure:
            gateway.stop(client.failure)
            return
        if failure:
            say(f"{key.task_id} may have left data under the scope {scope}. Delete it yourself. {failure}")
        attempt_dir.set_open_scope(None)

    async with open_context(plan) as context:
        say(f"Cleaning up what {count(len(leftovers), 'earlier attempt')} left in the remote store.")
        await for_each(leftovers, clean_up, plan.jobs)
    if gateway.stop_reason:
        say(f"The store could not be cleaned up, and the next --resume tries again. {gateway.stop_reason}")


def _scope_left_by(attempt_dir: AttemptFolder) -> str | None:
    if scope := attempt_dir.open_scope():
        return scope
    attempt = attempt_dir.attempt()  # the first release stored a scope only here, when an attempt ended
    if not attempt or attempt.status == "measured":
        return None
    return None if any(call.phase == "cleanup" for call in read_calls(attempt_dir.calls)) else attempt.scope
