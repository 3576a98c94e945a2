"""Check a run folder: score its answers again, and compare with all that it has stored."""

from collections.abc import Iterator
from pathlib import Path

from benchseal import storage
from benchseal.errors import BenchsealError
from benchseal.execution.harness import harness_sha256
from benchseal.scoring.report import Report
from benchseal.scoring.verdict import Exam, Verdict, verify_task
from benchseal.workflows.reports import build_report, stored_verdicts
from benchseal.workflows.run_folder import RunFolder

_FIGURES = (
    *("metric", "complete", "questions", "question_micro_mean", "conversation_mean"),
    *("answerable", "categories", "controls", "usage"),
)


def verify_run(path: Path, dataset: str | None = None) -> Report:
    folder = RunFolder.open(path)
    exam = folder.exam(dataset)
    stored = stored_verdicts(folder, exam)
    fresh = rescore(folder, exam, stored)
    report = build_report(folder, exam, fresh)
    if changes := list(_changes(folder, stored, fresh, report)):
        more = f" And {len(changes) - 5} more." if len(changes) > 5 else ""
        raise BenchsealError(
            f"{folder.path} was changed after it ran. {' '.join(changes[:5])}{more} Restore it, or run it again."
        )
    return report


def rescore(folder: RunFolder, exam: Exam, stored: list[Verdict]) -> list[Verdict]:
    return [
        verify_task(exam, key, at.answers() if at.is_measured() else None, trial=at.trial, reason=verdict.reason)
        for (key, at), verdict in zip(folder.attempts(exam), stored, strict=True)
    ]


def _changes(folder: RunFolder, stored: list[Verdict], fresh: list[Verdict], report: Report) -> Iterator[str]:
    if harness_sha256(folder.harness()) != folder.record.harness.sha256:
        yield "Its copy of the harness does not have the hash in run.json."
    for before, now in zip(stored, fresh, strict=True):
        place = folder.attempt_folder(now.task_id, now.trial).path.relative_to(folder.path).as_posix()
        if before.answers_sha256 != now.answers_sha256:
            yield f"{place}/answers.json does not have the hash in its verdict."
        elif (before.reward, before.questions) != (now.reward, now.questions):
            yield f"{place}/verdict.json is not what its answers give."
    if (folder.path / "report.json").exists() and folder.status().state != "running":
        claimed = storage.load(folder.path / "report.json", Report)
        for name in _FIGURES:
            if getattr(claimed, name) != getattr(report, name):
                yield f"In report.json, {name} is not what the answers and calls give."
        if any(
            claimed.tasks.get(name) is None or claimed.tasks[name].scores != task.scores
            for name, task in report.tasks.items()
        ):
            yield "In report.json, the tasks' scores are not what the answers give."
