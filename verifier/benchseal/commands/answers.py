"""The answers that `judge`, `show` and `compare` read: a run's, someone's file, or a folder that `judge` made."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchseal.base import storage
from benchseal.benchmarks.keys import AnswerKey
from benchseal.commands.verify import ImportOptions, Scored, read_results
from benchseal.datasets.dataset import reopen_dataset
from benchseal.datasets.selection import Selection
from benchseal.errors import UsageError
from benchseal.imported.reading.sources import is_bundle
from benchseal.imported.report import ImportedReport
from benchseal.model import Stored
from benchseal.scoring.report import DEBUG_NOTE, MOCK_NOTE, NO_SANDBOX_NOTE
from benchseal.scoring.summary import summarize
from benchseal.scoring.tables import question_id
from benchseal.scoring.verdict import Verdict, verify_task
from benchseal.stored.folder import RunFolder, stored_verdicts
from benchseal.stored.reports import build_report, read_report

JUDGED_ANSWERS = "judged-answers.json"


class JudgedAnswers(Stored):
    answers: dict[str, dict[int, dict[int, str]]]  # by task, trial and question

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


def answers_of_run(run: RunFolder) -> Scored:
    verdicts = stored_verdicts(run, run.selection)
    return Scored(run.selection, verdicts, build_report(run, run.selection, verdicts))


def open_answers(path: Path, options: ImportOptions) -> Scored:
    if is_bundle(path):
        raise UsageError(f"{path} is a bundle. Give its run, or the report that `benchseal verify --json` prints.")
    if not ((path / "judges").is_dir() and (path / "report.json").exists()):
        return read_results([path], options)
    if not (path / JUDGED_ANSWERS).exists():
        raise UsageError(f"{path} does not hold the answers. Judge their file again, which reuses these verdicts.")
    report, stored = read_report(path / "report.json"), storage.load(path / JUDGED_ANSWERS, JudgedAnswers)
    dataset = reopen_dataset(report.dataset, options.dataset, questions_only=True)
    asked = [question_id(task, n) for task, trials in stored.answers.items() for own in trials.values() for n in own]
    selection = Selection(dataset, dataset.select(questions=asked), report.presentation)
    return Scored(selection, stored.marked(selection), report)


def part_of(whole: Scored, keys: tuple[AnswerKey, ...], subject: str, source: str) -> Scored:
    """Some of a result's questions as a result of their own, with no judge yet, but with the whole's warnings."""
    selection = replace(whole.selection, keys=keys)
    verdicts = JudgedAnswers.of(whole.verdicts).marked(selection)
    report = summarize(selection, verdicts, subject, {"source": source})
    asked = {question_id(key.task_id, gold.index) for key in keys for gold in key.golds}
    kept = {name: getattr(whole.report, name) for name in ("own_verdicts", "debug", "sandbox")}
    kept["failed"] = None if whole.report.failed is None else whole.report.failed.among(asked)
    warnings = (note for note in whole.report.notes if note in (DEBUG_NOTE, MOCK_NOTE, NO_SANDBOX_NOTE))
    report = report.model_copy(update=kept).with_notes(*warnings, first=True)
    if isinstance(whole.report, ImportedReport):
        report = whole.report.model_copy(update=dict(report) | {"coverage": None})
    return Scored(selection, verdicts, report)
