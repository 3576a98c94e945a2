"""The folder in which `judge` keeps answers that have no run of their own, and parts of a result."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from benchseal import limits
from benchseal.base import storage
from benchseal.base.textfiles import read_own_json
from benchseal.benchmarks.benchmark import UNKNOWN
from benchseal.benchmarks.keys import AnswerKey
from benchseal.datasets.dataset import reopen_dataset
from benchseal.datasets.selection import Selection
from benchseal.errors import UsageError
from benchseal.imported.overturned import with_overturned
from benchseal.imported.report import ImportedReport
from benchseal.model import Stored
from benchseal.scoring.report import DEBUG_NOTE, Report
from benchseal.scoring.summary import summarize, without_overall_means
from benchseal.scoring.tables import question_id
from benchseal.scoring.verdict import Verdict, verify_task
from benchseal.stored.migrations import upgraded_report
from benchseal.stored.reports import read_report, with_stored_judges
from benchseal.stored.result import Result

JUDGED_ANSWERS = "judged-answers.json"


class JudgedAnswers(Stored):
    # By task, trial and question.
    answers: dict[str, dict[Annotated[int, Field(ge=1, le=limits.TRIALS)], dict[int, str]]]

    @classmethod
    def of(cls, verdicts: Sequence[Verdict]) -> "JudgedAnswers":
        answers: dict[str, dict[int, dict[int, str]]] = {}
        for verdict in verdicts:
            answers.setdefault(verdict.task_id, {})[verdict.trial] = {q.index: q.answer for q in verdict.questions}
        return cls(answers=answers)

    def marked(self, selection: Selection) -> list[Verdict]:
        """Those to the selection's questions."""
        return [
            verify_task(selection, key, {gold.index: given.get(gold.index, "") for gold in key.golds}, trial=trial)
            for key in selection.keys
            for trial, given in self.answers[key.task_id].items()
        ]


def is_judged_folder(path: Path) -> bool:
    return (path / "judges").is_dir() and (path / "report.json").exists() and not (path / "run.json").exists()


def open_judged_folder(path: Path, name: str, dataset_name: str | None) -> Result:
    """Its scores are worked out again from its answers and verdicts. The report only says where they came from."""
    if not (path / JUDGED_ANSWERS).exists():
        raise UsageError(f"{path} does not hold the answers. Judge their file again, which reuses these verdicts.")
    stated, stored = _stated_report(path / "report.json"), storage.load(path / JUDGED_ANSWERS, JudgedAnswers)
    dataset = reopen_dataset(stated.dataset, dataset_name, questions_only=True)
    asked = [question_id(task, n) for task, trials in stored.answers.items() for own in trials.values() for n in own]
    presentation = UNKNOWN if stated.presentation == UNKNOWN else dataset.benchmark.presentation(stated.presentation)
    selection = Selection(dataset, dataset.select(questions=asked), presentation)
    trials = {tuple(own) for own in stored.answers.values()}
    if stored.answers.keys() != {key.task_id for key in selection.keys} or len(trials) != 1:
        raise UsageError(f"{path / JUDGED_ANSWERS} does not have the same trials for each task. Restore the file.")
    verdicts = stored.marked(selection)
    fresh = summarize(selection, verdicts, stated.subject)
    report = _with_origin(fresh if stated.complete else without_overall_means(fresh), stated, selection)
    report = with_stored_judges(report.model_copy(update={"signature": stated.signature}), path, selection, verdicts)
    if isinstance(report, ImportedReport):
        report = with_overturned(report, verdicts)
    return Result(name, selection, verdicts, report, path)


def _stated_report(file: Path) -> Report:
    document = read_own_json(file, limits.RESULTS_BYTES)
    is_imported = isinstance(document, dict) and "rows" in document
    return upgraded_report(storage.load(file, ImportedReport)) if is_imported else read_report(file)


def part_of(whole: Result, keys: tuple[AnswerKey, ...], subject: str, source: str) -> Result:
    """Some of a result's questions as a result of their own, with no judge yet, but with the whole's findings."""
    selection = replace(whole.selection, keys=keys)
    verdicts = JudgedAnswers.of(whole.verdicts).marked(selection)
    report = _with_origin(summarize(selection, verdicts, subject, {"source": source}), whole.report, selection)
    if isinstance(report, ImportedReport):
        report = report.model_copy(update={"coverage": None})
    return Result(whole.name, selection, verdicts, report, whole.home)


def _with_origin(scored: Report, origin: Report, selection: Selection) -> Report:
    """Add to the scores what the answers alone do not show: how they were made, and what was wrong with that."""
    asked = {question_id(key.task_id, gold.index) for key in selection.keys for gold in key.golds}
    kept = {name: getattr(origin, name) for name in ("own_verdicts", "debug", "sandbox")}
    kept["failed"] = None if origin.failed is None else origin.failed.among(asked)
    report = scored.model_copy(update=kept).with_findings(
        *(f for f in origin.findings if f.code != "partial" and not f.judge)
    )
    if origin.debug:
        report = report.with_notes(DEBUG_NOTE, first=True)
    return origin.model_copy(update=dict(report)) if isinstance(origin, ImportedReport) else report
