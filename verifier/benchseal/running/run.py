"""The main job: attempt every task in a sandbox, verify the answers, and write the report."""

import asyncio
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchseal.base import storage
from benchseal.base.concurrency import InterruptError, first_of, run_until_signal
from benchseal.base.console import say
from benchseal.base.words import count
from benchseal.benchmarks.keys import AnswerKey
from benchseal.datasets.selection import Selection
from benchseal.errors import BenchsealError, UsageError
from benchseal.execution.attempt import AttemptResult, new_scope
from benchseal.execution.sandboxes.protocol import Sandbox
from benchseal.gateway.gateway import Gateway
from benchseal.gateway.proof import Proof
from benchseal.gateway.record import Record
from benchseal.judging.queue import JudgeQueue
from benchseal.running.leftovers import clean_up, leftovers_in, needs_cleanup
from benchseal.running.mending import amend
from benchseal.running.plan import Plan
from benchseal.running.progress import Progress
from benchseal.running.resume import new_or_resumed_folder, plan_in
from benchseal.running.reuse import reusing, take_state
from benchseal.running.runner import Job, attempt_all, open_runner
from benchseal.running.unproven import reopen_unproven, verify_and_save
from benchseal.scoring.report import Report
from benchseal.scoring.verdict import Verdict
from benchseal.stored.folder import AttemptFolder, RunFolder, RunStatus

ToDo = Sequence[tuple[AnswerKey, AttemptFolder]]


@dataclass(frozen=True)
class Finished:
    path: Path
    report: Report
    stop_reason: str | None = None  # why the run ended early: a signal, a wrong key, a spent budget
    interrupted: bool = False  # by a signal


def run_plan(plan: Plan) -> Finished:
    plan, interrupted = reusing(plan), False
    check_access(plan)
    with new_or_resumed_folder(plan) as folder:
        plan = plan_in(folder, plan)
        if plan.destination.resume:
            check_access(plan)  # a budget that it kept needs prices
        plan.earlier.say_if_useless(plan.selection, plan.providers)
        folder.set_status(RunStatus(state="running"))
        try:
            stop_reason = run_until_signal(_attempt_and_judge(plan, folder))
        except InterruptError as error:
            stop_reason, interrupted = str(error), True
        except BenchsealError:
            if not (folder.path / "attempts").exists():
                shutil.rmtree(folder.path, ignore_errors=True)  # nothing ran, so the id stays free
            raise
        folder.set_status(RunStatus(state="incomplete", reason=stop_reason))
        from benchseal.stored.reports import write_reports

        report = write_reports(RunFolder(folder.path), plan.selection)
        if report.holds:
            folder.set_status(RunStatus(state="complete"))
    return Finished(folder.path, report, stop_reason, interrupted)


def check_access(plan: Plan) -> None:
    """Find out before any work whether a run lacks a key or a price."""
    plan.gateway().transport.check(*plan.providers)


async def _attempt_and_judge(plan: Plan, folder: RunFolder) -> str | None:
    """Make the attempts and the verdicts that the folder lacks. Returns why the gateway stopped, if it did."""
    proof = Proof(plan.harness.bundled, plan.earlier.measured_failures())
    reopen_unproven(folder, plan.selection, proof)
    proof.resume()
    paid_for = plan.earlier.of_judges() if plan.graders else []
    to_do = [(key, each) for key, each in folder.attempts(plan.selection) if not each.is_measured()]
    async with plan.gateway(sum(len(key.golds) for key, _ in to_do)) as gateway:
        judges = JudgeQueue(gateway, folder.path, plan.selection, plan.graders, plan.calls.concurrency, paid_for)
        if plan.graders:
            judges.submit([each.verdict() for _, each in folder.attempts(plan.selection) if each.is_measured()])
        await judges.drain(_attempt(plan, folder, to_do, gateway, proof, judges))
    return gateway.stop_reason


async def _attempt(
    plan: Plan, folder: RunFolder, to_do: ToDo, gateway: Gateway, proof: Proof, judges: JudgeQueue
) -> None:
    """Make these attempts. Each result is saved and handed to the judges as it ends."""
    if not ((leftovers := leftovers_in(folder, plan)) or to_do):
        return
    questions = {attempt_dir: len(key.golds) for key, attempt_dir in folder.attempts(plan.selection)}
    progress = Progress(questions, [attempt_dir for _, attempt_dir in to_do])

    async def save(job: Job, result: AttemptResult) -> None:
        attempt_dir = folder.attempt_folder(job.key.task_id, job.trial)
        if result.cleaned_up:
            attempt_dir.set_open_scope(None)
        verdict = await asyncio.to_thread(verify_and_save, plan.selection, job.key, attempt_dir, result)
        judges.submit([verdict])
        progress.open.pop(attempt_dir, None)
        is_first_idle = len(progress.open) == min(plan.jobs, len(to_do)) - 1  # this job finds no more to do
        await asyncio.to_thread(_work_ahead, plan.selection, attempt_dir, verdict, is_first_idle)

    async with open_runner(plan, gateway, proof) as runner:
        await clean_up(plan, runner, leftovers)
        if not to_do:
            return
        _note_sandbox(folder, runner.context.sandbox, is_begun=len(to_do) < len(questions))
        say(f"Run {folder.record.id}: {count(len(to_do), 'attempt')} to make, sandbox {plan.sandbox}.")
        attempting = attempt_all(plan, runner, _jobs(plan, to_do, gateway, progress), save)
        await (attempting if plan.spec.debug else first_of(attempting, progress.show(gateway)))


def _work_ahead(selection: Selection, attempt_dir: AttemptFolder, verdict: Verdict, is_first_idle: bool) -> None:
    """Begin the report while other calls are open. Loading its code any earlier would delay the first call."""
    from benchseal.stored.reports import work_ahead, work_ahead_on

    work_ahead_on(selection, attempt_dir, verdict)
    if is_first_idle:
        work_ahead(selection)


def _jobs(plan: Plan, to_do: ToDo, gateway: Gateway, progress: Progress) -> Iterator[Job]:
    """Get each attempt's folder ready when its turn comes. The longest go first, so that none runs alone at the end."""
    for key, attempt_dir in sorted(
        to_do, key=lambda pair: (pair[1].trial, -len(pair[0].golds), plan.selection.turn_of(pair[0], plan.seed))
    ):
        if gateway.stop_reason:
            return
        if plan.spec.debug:
            say(f"\nDebugging {key.task_id}, trial {attempt_dir.trial}. Ctrl-C ends the run.")
        scope = take_state(plan.state_from, attempt_dir) if plan.state_from else new_scope()
        attempt_dir.set_open_scope(scope if needs_cleanup(plan) else None)
        _ = key.cited_part  # for the report, now that the conversation is read anyway
        yield Job(
            key,
            attempt_dir.trial,
            Record.for_another_try(attempt_dir.calls, plan.earlier.of_attempt(key.task_id, attempt_dir.trial)),
            scope,
            state=attempt_dir.state,
            primed=bool(plan.state_from),
            answered=partial(progress.open.__setitem__, attempt_dir),
        )


def _note_sandbox(folder: RunFolder, sandbox: Sandbox, is_begun: bool) -> None:
    """Put the image and the versions in the sandbox on record. A run that has begun keeps its first versions."""
    record = folder.record
    if record.image and record.image != sandbox.image:
        raise UsageError(
            f"{folder.path} cannot be resumed: the image was {record.image} and is now {sandbox.image}. "
            "Start a new run."
        )
    amend(folder, image=sandbox.image)
    if not is_begun:
        storage.save(folder.path / "environment.json", sandbox.environment)
    elif (before := folder.environment()) and (changes := ", ".join(before.changes_to(sandbox.environment))):
        note = f"The run was resumed with other versions: {changes}."
        amend(folder, notes=tuple(dict.fromkeys((*record.notes, note))))
