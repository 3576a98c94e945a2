"""Give a run its folder: a new one, or the one that it resumes. Nothing is ever overwritten."""

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from benchseal import storage
from benchseal.console import say
from benchseal.errors import BenchsealError, UsageError
from benchseal.execution.harness import harness_sha256, write_folder
from benchseal.execution.settings import is_prompt
from benchseal.reporting.document import shorten
from benchseal.version import __version__
from benchseal.workflows.plan import Plan
from benchseal.workflows.run_folder import HarnessRecord, RunFolder, RunRecord, RunStatus

_RUN_ID = re.compile(r"\w([\w .+=@-]{0,98}[\w+=@-])?")
_FIXED_ON_RESUME = (
    *("presentation", "delivery", "trials", "model", "backend", "embedding_model"),
    *("services", "sandbox", "reused_state", "held_out"),
)


@contextmanager
def claimed_folder(plan: Plan) -> Iterator[RunFolder]:
    spec = plan.spec
    if spec.run_id is not None:
        check_run_id(spec.run_id)
    wanted = _describe(plan)
    folder = _to_resume(plan, wanted) if spec.resume else None
    with locked(folder := folder or _create(plan, wanted)):
        yield folder


@contextmanager
def locked(folder: RunFolder) -> Iterator[None]:
    try:
        lock = FileLock(folder.path / ".lock", blocking=False).acquire()
    except Timeout:
        raise BenchsealError(f"{folder.path} is in use by another benchseal. Wait for it, or stop it.") from None
    with lock:
        yield


def check_run_id(run_id: str) -> None:
    if not _RUN_ID.fullmatch(run_id):
        raise UsageError(f"'{run_id}' cannot be a run id. Use up to 100 letters, digits, '.', '_' and '-'.")


def new_run_id(name: str) -> str:
    return f"{re.sub(r'[^A-Za-z0-9_-]+', '-', name)}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def _describe(plan: Plan) -> RunRecord:
    spec, harness, chat, embedding = plan.spec, plan.harness, plan.access.chat, plan.access.embedding
    return RunRecord(
        id=spec.run_id or new_run_id(harness.name),
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        benchseal=__version__,
        dataset=plan.exam.dataset.ref,
        questions={key.task_id: [gold.index for gold in key.golds] for key in plan.exam.keys},
        presentation=spec.presentation,
        seed=plan.seed,
        delivery=spec.delivery,
        trials=spec.trials,
        harness=HarnessRecord(
            name=harness.name, sha256=harness_sha256(harness), memory=harness.memory, settings=dict(harness.settings)
        ),
        prompt_sha256={name: storage.sha256(str(text)) for name, text in harness.settings.items() if is_prompt(name)},
        backend=next((provider.backend for provider in plan.access.providers), None),
        model=chat.model if chat else None,
        embedding_model=embedding.model if embedding else None,
        services=tuple(sorted(spec.services)),
        sandbox=plan.sandbox,
        reused_state=RunFolder.open(spec.reuse_state).record.id if spec.reuse_state else None,
        held_out=plan.held_out,
        notes=plan.notes,
        rounds=plan.rounds,
        limits={
            "jobs": plan.jobs,
            **spec.model_dump(include={"timeout", "sandbox_memory", "concurrency", "retries", "budget"}),
        },
    )


def _create(plan: Plan, record: RunRecord) -> RunFolder:
    """Built aside and then renamed, so that a run folder is either whole or absent."""
    path = plan.spec.runs_root / record.id
    taken = UsageError(
        f"{path} already exists, and a run is never overwritten. Choose another --run-id, or add --resume."
    )
    if path.exists():
        raise taken
    draft = RunFolder(path.with_name(f".{secrets.token_hex(4)}.tmp"))
    try:
        write_folder(plan.harness.files, draft.path / "harness")
        write_folder(plan.harness.kit, draft.path / "kit")
        storage.save(draft.path / "run.json", record)
        draft.set_status(RunStatus(state="running"))
        draft.path.rename(path)
    except OSError as error:
        raise (taken if path.exists() else storage.cannot_write(path, error)) from error
    finally:
        shutil.rmtree(draft.path, ignore_errors=True)
    return RunFolder(path)


def _to_resume(plan: Plan, wanted: RunRecord) -> RunFolder | None:
    """The run with this id or, with no id, the latest that this command could have started."""
    root, run_id = plan.spec.runs_root, plan.spec.run_id
    found = [root / run_id / "run.json"] if run_id else root.glob("[!.]*/run.json")
    runs = [
        RunFolder(path.parent) for path in sorted(filter(Path.exists, found), key=lambda path: -path.stat().st_mtime)
    ]
    unfinished = [run for run in runs if run.status().state != "complete"]
    for run in unfinished + runs:
        if not _differences(run.record, wanted, plan.spec.seed):
            return run
    if nearest := next(iter(unfinished + runs), None):
        changes = "; ".join(_differences(nearest.record, wanted, plan.spec.seed))
        raise UsageError(f"{nearest.path} cannot be resumed: {changes}. Undo that, or start a new run.")
    say("There is nothing to resume, so this run starts from the beginning.")
    return None


def _differences(stored: RunRecord, wanted: RunRecord, seed: int | None) -> list[str]:
    before, now = _identity(stored), _identity(wanted) | {"seed": stored.seed if seed is None else seed}
    if before["harness"] != now["harness"]:
        before, now = {"harness": before["harness"]}, {"harness": now["harness"]}
    return [
        f"the {name} was {shorten(str(before.get(name)), 60)} and is now {shorten(str(now.get(name)), 60)}"
        for name in before | now
        if before.get(name) != now.get(name)
    ]


def _identity(record: RunRecord) -> dict[str, object]:
    questions = sum(map(len, record.questions.values()))
    return {
        "dataset": f"{record.dataset.name}@{record.dataset.sha256[:12]}",
        "choice of tasks and questions": f"{questions} questions ({storage.sha256(str(record.questions))[:8]})",
        "harness": f"{record.harness.name}@{record.harness.sha256[:12]} {record.harness.memory or ''}".strip(),
        **{f"setting {name}": record.prompt_sha256.get(name, value) for name, value in record.harness.settings.items()},
        **{name.replace("_", " "): getattr(record, name) for name in _FIXED_ON_RESUME},
        "seed": record.seed,
    }
