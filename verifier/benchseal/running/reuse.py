"""`--reuse-state`: start from what another run's `prepare` left, where that is the same work."""

import shutil

from benchseal.base.console import say
from benchseal.errors import UsageError
from benchseal.execution.harness.harness import harness_sha256
from benchseal.execution.sandboxes.folders import copy_state
from benchseal.running.plan import Plan
from benchseal.running.upgrade import upgrade_note, with_harness_of
from benchseal.stored.folder import AttemptFolder, RunFolder


def reusing(plan: Plan) -> Plan:
    """The plan with the harness that made the state, since an upgraded one might read it in another way."""
    if not (source := plan.state_from):
        return plan
    source.refuse_if_debug("reused")
    as_made = with_harness_of(source, plan)
    _check_reusable(source, as_made)
    if as_made.harness == plan.harness:
        return plan
    is_own_run = source.path.resolve().is_relative_to(plan.destination.runs_root.resolve())
    if plan.lacks_a_sandbox and not is_own_run:
        raise UsageError(
            f"The state of {source.path} needs that folder's copy of the harness, and there is no sandbox here. "
            "If you trust the folder, add --sandbox none."
        )
    say(upgrade_note(source.path))
    return as_made


def _check_reusable(source: RunFolder, plan: Plan) -> None:
    record, harness = source.record, plan.harness
    if not harness.ingests:
        raise UsageError(f"The harness {harness.name} ingests nothing, so it has no state. Drop --reuse-state.")
    if record.services and harness.cleanup:
        raise UsageError(
            f"{source.path} kept its state in a remote store, and cleaned that up when it ended. Drop --reuse-state. "
            "--reuse-calls still saves the model calls."
        )
    pairs = {
        "dataset": (record.dataset.sha256, plan.selection.dataset.ref.sha256),
        "memory": (record.harness.memory, harness.memory),
        "harness": (record.harness.sha256, harness_sha256(harness)),
        "set of services": (record.services, tuple(sorted(plan.spec.services))),
        "embedding model": (record.embedding_model, plan.spec.embedding_model),
        **{
            f"setting {name}": (record.harness.settings.get(name), value)
            for name, value in harness.settings.items()
            if name not in harness.answer_settings
        },
    }
    if plan.spec.memory_model and (named := plan.access.memory or plan.access.chat):
        pairs["memory model"] = record.model_of_state, f"{named.backend}/{named.model}"
    if changed := [name for name, (before, now) in pairs.items() if before != now]:
        raise UsageError(f"The state of {source.path} was made with another {', '.join(changed)}. Drop --reuse-state.")
    for key in plan.selection.keys:
        _primed(source, key.task_id, 1)


def take_state(source: RunFolder, target: AttemptFolder) -> str:
    """Copy the state, so that the new run stands alone. Returns the scope that it was primed under."""
    primed, scope = _primed(source, target.task_id, target.trial)
    shutil.rmtree(target.state, ignore_errors=True)
    copy_state(primed.state, target.state)
    return scope


def _primed(source: RunFolder, task_id: str, trial: int) -> tuple[AttemptFolder, str]:
    for folder in (source.attempt_folder(task_id, trial), source.attempt_folder(task_id, 1)):
        if (attempt := folder.attempt()) and attempt.primed and folder.state.is_dir():
            return folder, attempt.scope
    raise UsageError(f"{source.path} holds no finished ingest of {task_id}. Narrow --tasks, or drop --reuse-state.")
