"""Give a run its folder: a new one, or the one that it resumes. Nothing is ever overwritten."""

import re
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from benchseal.base import storage
from benchseal.base.console import say
from benchseal.base.words import shorten
from benchseal.errors import UsageError
from benchseal.execution.harness.harness import harness_sha256, write_folder
from benchseal.execution.harness.secret_settings import refuse_secrets
from benchseal.execution.harness.settings import is_prompt
from benchseal.running.budget import continued_ledger, records_of_calls
from benchseal.running.held_out import counted
from benchseal.running.mending import additions, amend, take_additions
from benchseal.running.plan import Destination, Plan
from benchseal.running.upgrade import bundled_in, continuing, upgrade_note
from benchseal.stored.folder import BundledFiles, HarnessRecord, RunFolder, RunRecord, RunStatus, locked
from benchseal.version import __version__

T = TypeVar("T")

_RUN_ID = re.compile(r"\w([\w .+=@-]{0,98}[\w+=@-])?")
_LONGEST_NAME = 50  # characters, of up to four bytes each
_FIXED_ON_RESUME = (
    *("presentation", "delivery", "trials", "model", "backend", "embedding_model", "memory_model", "memory_backend"),
    *("services", "sandbox", "reused_state", "side", "held_out"),
)


@contextmanager
def new_or_resumed_folder(plan: Plan) -> Iterator[RunFolder]:
    """Hold the lock on the plan's folder: the one that `--resume` finds, or a new one."""
    destination = plan.destination
    with ExitStack() as claims:
        if not (path := to_resume(plan) if destination.resume else None):
            refuse_secrets(plan.harness.settings)
            record = describe(plan)
            path = destination.runs_root / (destination.run_id or record.id)
            check_free(path)
            if plan.held_out:
                record = claims.enter_context(counted(plan, record, path))
            _create(plan, record, path)
        claims.enter_context(locked(folder := RunFolder(path)))
        yield take_additions(folder, describe(plan)) if destination.resume else folder


def plan_in(folder: RunFolder, plan: Plan) -> Plan:
    """The plan with what the run in that folder began with: its seed, budget, harness, kit and packages."""
    begun, limits = continuing(folder, plan), folder.record.limits
    if begun.harness != plan.harness:
        say(upgrade_note(folder.path))
    ledger = plan.ledger or continued_ledger(plan.calls.budget, limits.get("budget"), records_of_calls(folder.path))
    amend(folder, limits=limits | {"budget": ledger.cap})
    harness = replace(begun.harness, recorded=folder.environment())
    return replace(begun, seed=folder.record.seed, harness=harness).charged_to(ledger)


def check_run_id(run_id: str) -> None:
    if not _RUN_ID.fullmatch(run_id):
        raise UsageError(f"'{run_id}' cannot be a run id. Use up to 100 letters, digits, '.', '_' and '-'.")


def new_run_id(name: str) -> str:
    words = re.sub(r"[^\w-]+", "-", name).strip("-")[:_LONGEST_NAME] or "run"
    return f"{words}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def check_free(path: Path) -> None:
    if path.exists():
        raise UsageError(
            f"{path} already exists, and a run is never overwritten. Choose another --run-id, or add --resume."
        )


def describe(plan: Plan) -> RunRecord:
    spec, harness, chat, embedding = plan.spec, plan.harness, plan.access.chat, plan.access.embedding
    memory = plan.access.memory
    source = plan.state_from.record if plan.state_from else None
    return RunRecord(
        id=plan.destination.name or new_run_id(harness.name),
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        benchseal=__version__,
        dataset=plan.selection.dataset.ref,
        questions={key.task_id: [gold.index for gold in key.golds] for key in plan.selection.keys},
        presentation=plan.selection.presentation,
        seed=plan.seed,
        delivery=spec.delivery,
        trials=spec.trials,
        harness=HarnessRecord(
            name=harness.name, sha256=harness_sha256(harness), memory=harness.memory, settings=dict(harness.settings)
        ),
        prompt_sha256={name: storage.sha256(str(text)) for name, text in harness.settings.items() if is_prompt(name)},
        backend=next((provider.backend for provider in plan.access.providers), None),
        model=chat.model if chat else None,
        memory_backend=memory.backend if memory else None,
        memory_model=memory.model if memory else None,
        embedding_model=embedding.model if embedding else None,
        services=tuple(sorted(spec.services)),
        sandbox=plan.sandbox,
        reused_state=source.id if source else None,
        ingest_model=source.model_of_state if source else None,
        reused_calls=spec.reuse_calls.resolve().name if spec.reuse_calls else None,
        side=plan.side if plan.split else None,
        held_out=plan.held_out,
        debug=spec.debug,
        notes=plan.notes,
        rounds=plan.rounds,
        limits={
            "jobs": plan.jobs,
            **spec.model_dump(include={"timeout", "sandbox_memory", "sandbox_state"}),
            **{name: getattr(plan.calls, name) for name in ("concurrency", "retries", "call_timeout", "budget")},
        },
    )


def write_start_files(folder: RunFolder, plan: Plan, record: RunRecord) -> None:
    """Write what a run starts with. run.json goes last: it is what makes a folder a run."""
    write_folder(plan.harness.files, folder.path / "harness")
    write_folder(plan.harness.kit, folder.path / "kit")
    storage.save(folder.path / "bundled.json", BundledFiles(files=bundled_in(plan)))
    if plan.split:
        storage.save(folder.split_path, plan.split)
    folder.set_status(RunStatus(state="running"))
    storage.save(folder.path / "run.json", record)


def _create(plan: Plan, record: RunRecord, path: Path) -> None:
    """Build the folder aside and rename it, so that a run folder is either whole or absent."""
    draft = RunFolder(path.with_name(f".{secrets.token_hex(4)}.tmp"))
    try:
        write_start_files(draft, plan, record)
        draft.path.rename(path)
    except OSError as error:
        check_free(path)
        raise storage.cannot_write(path, error) from error
    finally:
        shutil.rmtree(draft.path, ignore_errors=True)


def to_resume(plan: Plan) -> Path | None:
    """The run with this id or, with no id, the latest that this command could have started."""
    found = readable(plan.destination, "run.json", lambda path: (RunFolder(path).record, RunFolder(path).status()))
    runs = [RunFolder(path) for path in sorted(found, key=lambda path: found[path][1].state == "complete")]
    if plan.destination.run_id and runs:
        runs[0].refuse_if_debug("resumed")
    return first_unchanged((run.path, _differences(run, plan)) for run in runs if not run.record.debug)


def first_unchanged(candidates: Iterable[tuple[Path, list[str]]]) -> Path | None:
    """The first folder that nothing differs from. If all differ, the first of them is refused with the reasons."""
    refusal = None
    for path, changed in candidates:
        if not changed:
            return path
        refusal = refusal or cannot_resume(path, changed)
    if refusal:
        raise refusal
    say("There is nothing to resume, so this run starts from the beginning.")
    return None


def readable(destination: Destination, name: str, read: Callable[[Path], T]) -> dict[Path, T]:
    """Read the folders that have a file of that name, latest first: the one with the id, or all under the root."""
    root, run_id = destination.runs_root, destination.run_id
    found = [root / run_id / name] if run_id else root.glob(f"[!.]*/{name}")
    contents = {}
    for path in sorted(filter(Path.exists, found), key=lambda path: -path.stat().st_mtime):
        try:
            contents[path.parent] = read(path.parent)
        except UsageError as error:
            if run_id:
                raise
            say(f"{path.parent} is passed over. {error}")
    return contents


def cannot_resume(path: Path, changed: list[str]) -> UsageError:
    return UsageError(f"{path} cannot be resumed: {'; '.join(changed)}. Undo that, or start a new run.")


def changes(before: Mapping[str, object], now: Mapping[str, object], seed: int, given_seed: int | None) -> list[str]:
    """How two identities and their seeds differ. Another harness has other settings, so then those go unsaid."""
    if given_seed is not None:
        before, now = {**before, "seed": seed}, {**now, "seed": given_seed}
    names = ["harness"] if before.get("harness") != now.get("harness") else {**before, **now}
    return [
        f"the {name} was {shorten(str(before.get(name)), 60)} and is now {shorten(str(now.get(name)), 60)}"
        for name in names
        if before.get(name) != now.get(name)
    ]


def identity(record: RunRecord) -> dict[str, object]:
    """All that must stay the same for a run to be resumed, but for its seed."""
    questions = sum(map(len, record.questions.values()))
    return {
        "dataset": f"{record.dataset.name}@{record.dataset.sha256[:12]}",
        "choice of tasks and questions": f"{questions} questions ({storage.sha256(str(record.questions))[:8]})",
        "harness": f"{record.harness.name}@{record.harness.sha256[:12]} {record.harness.memory or ''}".strip(),
        **{f"setting {name}": record.prompt_sha256.get(name, value) for name, value in record.harness.settings.items()},
        **{name.replace("_", " "): getattr(record, name) for name in _FIXED_ON_RESUME},
        "number of rounds": max(len(record.rounds) - 1, 0),
    }


def _differences(run: RunFolder, plan: Plan) -> list[str]:
    wanted = describe(continuing(run, plan))
    stored = run.record.model_copy(update=additions(run, wanted))
    return changes(identity(stored), identity(wanted), stored.seed, plan.spec.seed)
