"""Check a run folder: score its answers again, and compare with all that it has stored."""

from collections.abc import Iterator, Sequence
from functools import partial

from benchseal.base import storage
from benchseal.datasets.selection import Selection
from benchseal.errors import BenchsealError
from benchseal.execution.harness.harness import harness_sha256
from benchseal.scoring.report import Report
from benchseal.scoring.verdict import Verdict, verify_task
from benchseal.stored.figures import Checked, changed_figures, check_report
from benchseal.stored.folder import RunFolder, stored_verdicts
from benchseal.stored.lost_calls import lost_calls
from benchseal.stored.reports import build_report

_MOST_SHOWN = 5


def rescore(folder: RunFolder, selection: Selection) -> list[Verdict]:
    """Mark the answers of a run, or of an unpacked bundle, again."""
    verdicts = []
    for key, attempt_dir in folder.attempts(selection):
        attempt = attempt_dir.attempt()
        answers, reason = None, attempt.reason if attempt else folder.why_not_run()
        if attempt and attempt.status == "measured":
            if attempt_dir.has_answers():
                answers = attempt_dir.answers()
            else:
                reason = "Its answers.json is missing."
        verdicts.append(verify_task(selection, key, answers, trial=attempt_dir.trial, reason=reason))
    return verdicts


def verify_run(folder: RunFolder) -> tuple[list[Verdict], Report]:
    selection = folder.selection
    stored = stored_verdicts(folder, selection)
    fresh = rescore(folder, selection)
    report = build_report(folder, selection, fresh)
    checked = _check_report(folder, fresh, report)
    if changes := [
        *lost_calls(folder, report.usage, report.judges),
        *_changed_attempts(folder, stored, fresh),
        *checked.changes,
    ]:
        more = f" And {len(changes) - _MOST_SHOWN} more." if len(changes) > _MOST_SHOWN else ""
        listed = " ".join(changes[:_MOST_SHOWN]) + more
        raise BenchsealError(f"{folder.path} was changed after it ran. {listed} Restore it, or run it again.")
    return fresh, report.with_notes(*checked.corrections)


def _changed_attempts(folder: RunFolder, stored: Sequence[Verdict], fresh: Sequence[Verdict]) -> Iterator[str]:
    if harness_sha256(folder.harness()) != folder.record.harness.sha256:
        yield "Its copy of the harness does not have the hash in run.json."
    for before, now in zip(stored, fresh, strict=True):
        place = folder.attempt_folder(now.task_id, now.trial).path.relative_to(folder.path).as_posix()
        if before.answers_sha256 != now.answers_sha256:
            yield f"{place}/answers.json does not have the hash in its verdict."
        else:
            changes = changed_figures(before.model_dump(mode="json"), now.model_dump(mode="json"))
            yield from (f"In {place}/verdict.json, {change}" for change in changes)


def _check_report(folder: RunFolder, verdicts: Sequence[Verdict], report: Report) -> Checked:
    """A run that is in progress, or was killed, has a report that is behind its attempts."""
    if not (folder.path / "report.json").exists() or folder.status().state == "running":
        return Checked()
    stated = storage.load(folder.path / "report.json", Report).model_dump(mode="json", exclude_unset=True)
    return check_report(stated, report, partial(build_report, folder, folder.selection, verdicts))
