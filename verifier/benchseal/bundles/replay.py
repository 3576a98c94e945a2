"""Run a bundle's harness again, offline, against its recorded calls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from difflib import unified_diff

from benchseal.base import console
from benchseal.base.concurrency import run_until_signal
from benchseal.base.words import count, shorten
from benchseal.benchmarks.keys import AnswerKey
from benchseal.bundles.differences import differences
from benchseal.bundles.outcomes import ChangedAnswer, Replayed
from benchseal.bundles.plan import plan_bundle
from benchseal.bundles.quotes import Quotes
from benchseal.bundles.verify import Bundle
from benchseal.errors import BenchsealError
from benchseal.execution.attempt import AttemptResult
from benchseal.execution.harness.harness import harness_from
from benchseal.execution.harness.settings import is_prompt, resolve_settings
from benchseal.gateway.access import Access
from benchseal.gateway.calls import Call, Reply
from benchseal.gateway.gateway import Gateway
from benchseal.gateway.playback import Playback
from benchseal.gateway.providers.provider import Provider
from benchseal.gateway.record import read_calls
from benchseal.gateway.routes import CHAT_ROUTES
from benchseal.gateway.services import Service
from benchseal.model import Attempt, Environment, Harness
from benchseal.running.plan import Plan
from benchseal.running.runner import Job, Runner, attempt_all, open_runner
from benchseal.spec import RunSpec
from benchseal.stored.folder import AttemptFolder, RunRecord
from benchseal.stored.requests import describe_request

_DATE_LAYOUTS = ("%Y-%m-%d", "%Y/%m/%d", "%m/%d/%Y", "%d/%m/%Y", "%B %d, %Y", "%d %B %Y", "%d %B, %Y", "%b %d, %Y")
_LONGEST_DIFFED = 50_000


@dataclass(frozen=True)
class _ReplayedAttempt:
    key: AnswerKey
    attempt_dir: AttemptFolder
    differences: tuple[ChangedAnswer, ...]
    served: int
    unused: int
    missed: frozenset[str]
    first_missed: Call | None
    failure: str | None


def replay(bundle: Bundle, spec: RunSpec, install: bool = False) -> Replayed:
    plan = plan_bundle(bundle, spec, _recorded_access(bundle.folder.record), install)
    replays, reason, environment = run_until_signal(_replay_all(bundle, plan))
    report = bundle.report
    changed = tuple(difference for replayed in replays for difference in replayed.differences)
    missed = next((replayed.first_missed for replayed in replays if replayed.first_missed), None)
    holds = report.holds and not (changed or missed)
    return Replayed(
        **bundle.at_level("replayed" if holds else report.level),
        sandbox=plan.sandbox,
        questions=sum(len(replayed.key.golds) for replayed in replays),
        notes=(*bundle.corrections, *_notes(bundle, replays, holds), *_other_versions(plan.harness, environment)),
        outcome="replayed" if holds else "not replayable" if reason else "differs",
        reason=reason,
        calls_replayed=sum(replayed.served for replayed in replays),
        calls_missed=sum(len(replayed.missed) for replayed in replays),
        calls_unused=sum(replayed.unused for replayed in replays),
        missed_request=_described(missed) if missed else None,
        prompt_diff=None if holds or reason else "\n".join(_prompt_diff(plan.harness)) or None,
        differences=changed,
    )


def _other_versions(harness: Harness, here: Environment) -> Iterator[str]:
    if harness.recorded and (changes := ", ".join(harness.recorded.changes_to(here))):
        yield f"The replay had other versions than the run: {shorten(changes, 1000)}."
    elif not harness.recorded and (harness.requirements or harness.npm):
        yield "The bundle records no versions of its packages, so the replay may have had others than the run."


def _recorded_access(record: RunRecord) -> Access:
    """The names alone: there is no address to call, and no key."""
    names = record.model, record.memory_model, record.embedding_model
    chat, memory, embedding = (Provider("mock", name) if name else None for name in names)
    return Access(chat, embedding, tuple(Service(name, "") for name in record.services), memory=memory)


async def _replay_all(bundle: Bundle, plan: Plan) -> tuple[list[_ReplayedAttempt], str | None, Environment]:
    record = bundle.folder.record
    attempts = [(key, stored) for key, stored in bundle.folder.attempts(bundle.selection) if stored.has_answers()]
    async with open_runner(plan, Gateway(Playback(())), None) as runner:
        if plan.sandbox != "none":  # a harness that has no sandbox must know it
            runner = replace(runner, context=replace(runner.context, sandbox_name=record.sandbox))
        replays = await _replay_some(plan, runner, attempts)
        failed = next((replayed for replayed in replays if replayed.missed or replayed.differences), None)
        if failed is None or bundle.report.changes:
            return replays, None, runner.context.sandbox.environment
        (again,) = await _replay_some(plan, runner, [(failed.key, failed.attempt_dir)])
        return replays, _why_not_replayable(record, failed, again), runner.context.sandbox.environment


async def _replay_some(
    plan: Plan, runner: Runner, attempts: Sequence[tuple[AnswerKey, AttemptFolder]]
) -> list[_ReplayedAttempt]:
    started: dict[tuple[str, int], tuple[AttemptFolder, Attempt, Playback]] = {}
    replays: list[_ReplayedAttempt] = []

    def jobs() -> Iterator[Job]:
        for key, stored in attempts:
            before, playback = stored.attempt(), _playback(plan.selection.dataset.key(key.task_id), stored)
            assert before, "opening the bundle has checked that"
            started[key.task_id, stored.trial] = stored, before, playback
            yield Job(key, stored.trial, scope=before.scope, gateway=Gateway(playback))

    async def take(job: Job, result: AttemptResult) -> None:
        if result.attempt.status == "unmeasured":
            raise BenchsealError(f"{job.key.task_id} could not be replayed here. {result.attempt.reason}")
        stored, before, playback = started.pop((job.key.task_id, job.trial))
        changed = tuple(differences(job.key, stored, before, result))
        calls = len(playback.served), len(playback.unused), frozenset(playback.missed), playback.first_missed
        replays.append(_ReplayedAttempt(job.key, stored, changed, *calls, result.attempt.reason))
        advance(len(replays), f"{len(replays)} of {len(attempts)} attempts")

    with console.progress("Replaying", len(attempts)) as advance:
        await attempt_all(plan, runner, jobs(), take)
    return sorted(replays, key=lambda replayed: (replayed.attempt_dir.trial, replayed.attempt_dir.task_id))


def _playback(key: AnswerKey, stored: AttemptFolder) -> Playback:
    calls = [call for call in read_calls(stored.calls) if call.was_forwarded]  # a client refuses by itself
    replies = Quotes(key).restore_all([call.reply for call in calls], str(stored.calls))
    return Playback((call.sha256, Reply(call.status, reply)) for call, reply in zip(calls, replies, strict=True))


def _why_not_replayable(record: RunRecord, first: _ReplayedAttempt, second: _ReplayedAttempt) -> str | None:
    """A harness that disagrees with itself is not thereby shown to have been changed."""
    if first.missed != second.missed:
        return "Its requests vary from one replay to the next, by the time or by chance, say."
    if first.differences != second.differences:
        return "Its answers or its retrieval vary from one replay to the next, by the time or by chance, say."
    if first.first_missed and _names_today(first.first_missed) and not record.started.startswith(_today("%Y-%m-%d")):
        return "Its requests hold today's date, so they vary by the day."
    if first.missed and record.reused_state:
        return "It reused the state of another run, whose calls are not in the bundle."
    return None


def _today(layout: str) -> str:
    return datetime.now(UTC).strftime(layout)


def _names_today(call: Call) -> bool:
    padded = [_today(layout) for layout in _DATE_LAYOUTS]
    return any(date.encode() in call.body for date in (*padded, *(d.replace(" 0", " ").lstrip("0") for d in padded)))


def _described(call: Call) -> str:
    plain = f"{call.route}\n{call.body.decode(errors='replace')}"
    return shorten(describe_request(call.route, call.body, 1600) if call.route in CHAT_ROUTES else plain, 4000)


def _prompt_diff(harness: Harness) -> Iterator[str]:
    """A prompt is in the bundle twice: as the harness's file, and as the text that the run used."""
    for name, own in resolve_settings(harness_from(harness.files), {}).items():
        if is_prompt(name):
            used, filed = (str(text)[:_LONGEST_DIFFED].splitlines() for text in (harness.settings.get(name), own))
            yield from unified_diff(used, filed, f"{name} in run.json", f"{name} in harness/", lineterm="")


def _notes(bundle: Bundle, replays: Sequence[_ReplayedAttempt], holds: bool) -> Iterator[str]:
    for name in bundle.folder.record.services:
        yield f"The remote store {name} was not re-run: its recorded replies were taken on trust."
    if holds and (unused := sum(replayed.unused for replayed in replays)):
        yield f"The harness did not ask for {count(unused, 'recorded call')}. A resumed run can leave some."
    if failure := next((replayed.failure for replayed in replays if replayed.failure), None):
        yield f"In the replay: {failure}"
