"""Clean up what an attempt left in a remote store when its run was killed or stopped."""

from collections.abc import Iterable, Sequence

from benchseal.base.console import say
from benchseal.base.words import count
from benchseal.benchmarks.keys import AnswerKey
from benchseal.execution.attempt import AttemptSpec, run_cleanup
from benchseal.gateway.gateway import Gateway
from benchseal.gateway.record import Record
from benchseal.running.plan import Plan
from benchseal.running.runner import Job, Runner, for_each
from benchseal.stored import migrations
from benchseal.stored.folder import AttemptFolder, RunFolder

Leftover = tuple[AnswerKey, AttemptFolder, str]  # with the scope that holds its data


def needs_cleanup(plan: Plan) -> bool:
    """Whether an attempt must delete what it stored. A reused state's scope belongs to the run that made it."""
    return bool(plan.harness.cleanup and plan.access.services and not plan.state_from)


def leftovers_in(folder: RunFolder, plan: Plan) -> list[Leftover]:
    attempts = folder.attempts(plan.selection) if needs_cleanup(plan) else ()
    return [(key, attempt_dir, scope) for key, attempt_dir in attempts if (scope := _scope_left_by(attempt_dir))]


async def clean_up(plan: Plan, runner: Runner, leftovers: Sequence[Leftover]) -> None:
    """Run the harness's `cleanup` for each. An outage stops the run, so that the scope waits for the next resume."""

    async def clean_up_one(leftover: Leftover) -> None:
        key, attempt_dir, scope = leftover
        task, _ = plan.selection.hand_out(key, plan.seed)
        client = runner.client(Record(attempt_dir.calls))
        failure = await run_cleanup(runner.context, AttemptSpec(task, state=attempt_dir.state, scope=scope), client)
        if client.failure:
            runner.gateway.stop(client.failure)
            return
        if failure:
            _say_what_is_left(key, scope, failure)
        attempt_dir.set_open_scope(None)

    if leftovers:
        say(f"Cleaning up what {count(len(leftovers), 'earlier attempt')} left in the remote store.")
        await for_each(leftovers, clean_up_one, plan.jobs)
        if reason := runner.gateway.stop_reason:
            say(f"The store could not be cleaned up, and the next --resume tries again. {reason}")


async def clean_up_now(plan: Plan, runner: Runner, jobs: Iterable[Job]) -> None:
    """Run the harness's `cleanup` for attempts that were cut short, and that no `--resume` will come back to."""
    gateway = Gateway(runner.gateway.transport)  # whatever stopped the runner's must not stop this
    for job in jobs:
        say(f"Cleaning up the scope {job.scope} in the remote store.")
        task, _ = plan.selection.hand_out(job.key, plan.seed)
        client = runner.client(Record(), gateway)
        if failure := await run_cleanup(runner.context, AttemptSpec(task, scope=job.scope), client):
            _say_what_is_left(job.key, job.scope, failure)


def _say_what_is_left(key: AnswerKey, scope: str, failure: str) -> None:
    say(f"{key.task_id} may have left data under the scope {scope}. Delete it yourself. {failure}")


def _scope_left_by(attempt_dir: AttemptFolder) -> str | None:
    return attempt_dir.open_scope() or migrations.scope_left_by(attempt_dir.attempt(), attempt_dir.calls)
