"""The main job: attempt every task in a sandbox, verify the answers, and write the report."""

import asyncio
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchseal.base import console, storage
from benchseal.base.concurrency import InterruptError, first_of, run_until_signal
from benchseal.base.words import count
from benchseal.benchmarks.keys import AnswerKey
from benchseal.datasets.selection import Selection
from benchseal.errors import BenchsealError, UsageError
from benchseal.execution.attempt import AttemptResult, RunContext, new_scope
from benchseal.gateway.client import Client
from benchseal.gateway.gateway import Gateway
from benchseal.gateway.live import Live, live_gateway
from benchseal.gateway.proof import FailedCalls, Proof
from benchseal.gateway.providers.prices import Prices
from benchseal.gateway.record import Record
from benchseal.judging.graders import Grader, check_graders, graders_from
from benchseal.judging.queue import JudgeQueue
from benchseal.model import Environment, Outputs
from benchseal.reporting.figures import usage_line
from benchseal.running.attempts import attempt_key, for_each, open_context
from benchseal.running.earlier_calls import EarlierCalls
from benchseal.running.leftovers import clean_up_leftovers, needs_cleanup
from benchseal.running.plan import Plan
from benchseal.running.resume import as_begun, new_or_resumed_folder
from benchseal.running.reuse import reusing, take_state
from benchseal.running.series import records_of_calls
from benchseal.running.unproven import unmeasured, unmeasured_if_unproven, unproven_attempts
from benchseal.scoring.report import Report
from benchseal.scoring.verdict import Verdict, verify_task
from benchseal.stored.folder import AttemptFolder, RunFolder, RunStatus
from benchseal.stored.reports import work_ahead, write_reports


@dataclass(frozen=True)
class Finished:
    path: Path
    report: Report
    stop_reason: str | None = None  # why the run ended early: a signal, a wrong key, a spent budget
    interrupted: bool = False  # by a signal


def run_plan(plan: Plan) -> Finished:
    source = RunFolder.open(plan.spec.reuse_state) if plan.spec.reuse_state else None
    if source:
        plan = reusing(source, plan)
    graders, interrupted = check_access(plan), False
    with new_or_resumed_folder(plan) as folder:
        plan = as_begun(plan, folder)
        folder.set_status(RunStatus(state="running"))
        try:
            stop_reason = run_until_signal(_do_the_rest(plan, folder, source, graders))
        except InterruptError as error:
            stop_reason, interrupted = str(error), True
        except BenchsealError:
            if not (folder.path / "attempts").exists():
                shutil.rmtree(folder.path, ignore_errors=True)  # nothing ran, so the id stays free
            raise
        folder.set_status(RunStatus(state="incomplete", reason=stop_reason))
        report = write_reports(RunFolder(folder.path), plan.selection)
        if report.holds:
            folder.set_status(RunStatus(state="complete"))
    return Finished(folder.path, report, stop_reason, interrupted)


def check_access(plan: Plan) -> list[Grader]:
    """Find out before any work whether a run lacks a key, a price or a judge's prompt. Returns its judges."""
    Live(plan.spec).check(*plan.access.providers)
    graders = graders_from(plan.spec, plan.selection.benchmark)
    check_graders(plan.spec, graders)
    return graders


async def _do_the_rest(
    plan: Plan, folder: RunFolder, source: RunFolder | None, graders: Sequence[Grader]
) -> str | None:
    earlier = EarlierCalls.of(plan.spec)
    proof = Proof(plan.harness.bundled, earlier.measured_failures())
    _reopen(folder, plan.selection, unproven_attempts(folder, plan.selection, proof))
    proof.resume()
    attempts = [attempt_dir for _, attempt_dir in folder.attempts(plan.selection)]
    measured = [attempt_dir for attempt_dir in attempts if attempt_dir.is_measured()]
    paid_for = earlier.of_judges() if graders else []
    async with live_gateway(plan.spec, records_of_calls(folder.path)) as gateway:
        await clean_up_leftovers(plan, folder, gateway)
        judges = JudgeQueue(gateway, folder.path, plan.selection, graders, plan.spec.concurrency, paid_for)
        judges.submit([attempt_dir.verdict() for attempt_dir in measured if graders])
        await judges.drain(_attempt_the_rest(plan, folder, source, earlier, gateway, judges, proof))
    return gateway.stop_reason


async def _attempt_the_rest(
    plan: Plan,
    folder: RunFolder,
    source: RunFolder | None,
    earlier: EarlierCalls,
    gateway: Gateway,
    judges: JudgeQueue,
    proof: Proof,
) -> None:
    attempts = list(folder.attempts(plan.selection))
    # The longest go first, so that none of them is left to run alone at the end.
    to_do = [(key, attempt_dir) for key, attempt_dir in attempts if not attempt_dir.is_measured()]
    to_do.sort(key=lambda pair: (pair[1].trial, -len(pair[0].golds), plan.selection.turn_of(pair[0], plan.seed)))
    if not to_do:
        return
    finished = len(attempts) - len(to_do)
    jobs = min(plan.jobs, len(to_do))
    first_idle = len(attempts) - jobs + 1  # the job that finishes this one finds no more to do
    answered = {attempt_dir: len(key.golds) for key, attempt_dir in attempts}
    answered |= {attempt_dir: 0 for _, attempt_dir in to_do}
    # These are stored as unmeasured until the end, so that a run which is killed holds no zero without proof.
    unproven: list[tuple[AnswerKey, AttemptFolder, AttemptResult, FailedCalls]] = []

    async def save(key: AnswerKey, attempt_dir: AttemptFolder, result: AttemptResult) -> None:
        judges.submit([await asyncio.to_thread(_verify_and_save, plan.selection, key, attempt_dir, result)])

    async def attempt(pair: tuple[AnswerKey, AttemptFolder]) -> None:
        nonlocal finished
        key, attempt_dir = pair
        if not gateway.stop_reason:
            if plan.spec.debug:
                console.say(f"\nDebugging {key.task_id}, trial {attempt_dir.trial}. Ctrl-C ends the run.")
            scope = take_state(source, attempt_dir) if source else new_scope()
            attempt_dir.set_open_scope(open_scope := scope if needs_cleanup(plan) else None)
            record = Record.for_another_try(attempt_dir.calls, earlier.of_attempt(key.task_id, attempt_dir.trial))
            client = Client(gateway, plan.access, record, proof=proof)
            result = await attempt_key(
                plan,
                context,
                key,
                client,
                trial=attempt_dir.trial,
                state=attempt_dir.state,
                answered=partial(answered.__setitem__, attempt_dir),
                primed=bool(source),
                scope=scope,
            )
            attempt_dir.set_open_scope(None if result.cleaned_up else open_scope)
            if (so_far := unmeasured_if_unproven(result, client.failed_calls, proof)) is not result:
                unproven.append((key, attempt_dir, result, client.failed_calls))
            await save(key, attempt_dir, so_far)
            finished, answered[attempt_dir] = finished + 1, len(key.golds)
            if finished == first_idle:
                await asyncio.to_thread(work_ahead, plan.selection)

    async with open_context(plan) as context:
        _note_image(folder, context)
        _note_environment(RunFolder(folder.path), context.sandbox.environment, is_begun=bool(finished))
        Prices(plan.spec.prices).preload(*plan.access.providers)
        console.say(f"Run {folder.record.id}: {count(len(to_do), 'attempt')} to make, sandbox {plan.sandbox}.")
        total = sum(len(key.golds) for key, _ in attempts)
        await first_of(
            for_each(to_do, attempt, jobs, plan.gap_between_starts([key for key, _ in to_do])),
            *([] if plan.spec.debug else [_show_progress(lambda: finished, answered, total, gateway)]),
        )
    for key, attempt_dir, result, failed_calls in unproven:
        if unmeasured_if_unproven(result, failed_calls, proof) is result:
            await save(key, attempt_dir, result)


def _reopen(folder: RunFolder, selection: Selection, reasons: Mapping[AttemptFolder, str]) -> None:
    """An earlier release stored these as measured."""
    for key, attempt_dir in folder.attempts(selection):
        if attempt_dir in reasons and (attempt := attempt_dir.attempt()):
            for name in ("attempt.json", "answers.json", "recall.json"):
                (attempt_dir.path / name).unlink(missing_ok=True)
            _verify_and_save(
                selection, key, attempt_dir, AttemptResult(unmeasured(attempt, reasons[attempt_dir]), Outputs(), b"")
            )


def _verify_and_save(selection: Selection, key: AnswerKey, folder: AttemptFolder, result: AttemptResult) -> Verdict:
    answers = result.outputs.answers if result.attempt.status == "measured" else None
    verdict = verify_task(selection, key, answers, trial=folder.trial, reason=result.attempt.reason)
    folder.set_question_calls(result.calls)
    folder.save(result.attempt, result.outputs, result.log, verdict)
    return verdict


def _note_image(folder: RunFolder, context: RunContext) -> None:
    before, now = folder.record.image, context.sandbox.image
    if before and before != now:
        raise UsageError(f"{folder.path} cannot be resumed: the image was {before} and is now {now}. Start a new run.")
    if now:
        storage.save(folder.path / "run.json", folder.record.model_copy(update={"image": now}))


def _note_environment(folder: RunFolder, now: Environment, is_begun: bool) -> None:
    if not is_begun:
        storage.save(folder.path / "environment.json", now)
    elif (before := folder.environment()) and (changes := ", ".join(before.changes_to(now))):
        notes = dict.fromkeys((*folder.record.notes, f"The run was resumed with other versions: {changes}."))
        storage.save(folder.path / "run.json", folder.record.model_copy(update={"notes": tuple(notes)}))


async def _show_progress(
    finished: Callable[[], int], answered: Mapping[AttemptFolder, int], total: int, gateway: Gateway
) -> None:
    with console.progress("Running", total) as advance:
        while True:
            calls = f", {usage_line(gateway.usage)}" if gateway.usage.requests else ""
            done = sum(answered.values())
            advance(done, f"{done:,} of {total:,} questions, {finished()} of {len(answered)} attempts{calls}")
            await asyncio.sleep(0.25)
