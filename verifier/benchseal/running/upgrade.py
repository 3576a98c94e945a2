"""Go on with a run's own harness, kit and defaults, where only an upgrade has changed them since."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from pydantic import JsonValue

from benchseal.execution.harness.harness import bundled_names, configure, harness_from, harness_sha256
from benchseal.execution.harness.provenance import bundled_files
from benchseal.model import Harness, SourceFile
from benchseal.running.plan import Plan
from benchseal.stored import migrations
from benchseal.stored.folder import RunFolder


def continuing(run: RunFolder, plan: Plan) -> Plan:
    """The plan as the command would have made it when that run began."""
    return with_harness_of(run, with_defaults_of(run, plan))


def with_defaults_of(run: RunFolder, plan: Plan) -> Plan:
    """The plan with the default presentation of the release that began that run."""
    then = migrations.presentation_by_default(run.record.benchseal, plan.selection.benchmark)
    if plan.spec.presentation or not then:
        return plan
    return replace(plan, selection=replace(plan.selection, presentation=then))


def with_harness_of(run: RunFolder, plan: Plan) -> Plan:
    """The plan with that run's copy. It stays as it is if the user has changed the harness, or the copy is damaged."""
    record, now = run.record.harness, plan.harness
    if record.sha256 == harness_sha256(now) or _names(record.name, record.memory) != _names(now.name, now.memory):
        return plan
    if not (run.path / "harness").is_dir() or harness_sha256(then := run.harness()) != record.sha256:
        return plan
    if then.files == now.files:
        return replace(plan, harness=replace(now, kit=then.kit))
    if _users_files(then, run.bundled_files()) != _users_files(now, bundled_in(plan)):
        return plan
    # A default may have changed too, so only what the user chose is carried over.
    defaults = _defaults(now)
    chosen = {
        name: value for name, value in now.settings.items() if name in plan.spec.settings or value != defaults.get(name)
    }
    if not chosen.keys() <= then.settings.keys():
        return plan
    return replace(plan, harness=replace(then, settings=_defaults(then) | chosen, bundled=now.bundled))


def bundled_in(plan: Plan) -> tuple[str, ...]:
    """The harness's files that came with benchseal. A user's folder has none, even if it began as a copy."""
    is_named = plan.spec.harness in bundled_names() and not plan.spec.from_run
    return bundled_files(plan.harness.files) if plan.harness.bundled or is_named else ()


def upgrade_note(path: Path) -> str:
    return f"benchseal's kit or harnesses have changed since {path} began, so its own copy of them is used."


def _names(harness: str, memory: str | None) -> tuple[str, str]:
    """The names of a harness and its memory, without the memory's version."""
    return harness, (memory or "").rpartition(" ")[0]


def _users_files(harness: Harness, bundled: Collection[str]) -> dict[str, SourceFile]:
    return {name: file for name, file in harness.files.items() if name not in bundled}


def _defaults(harness: Harness) -> dict[str, JsonValue]:
    return dict(configure(harness_from(harness.files), {}).settings)
