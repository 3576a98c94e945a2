"""Put results side by side: two for `compare`, and any number of runs for `report`."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchseal.base import storage
from benchseal.base.textfiles import as_text
from benchseal.benchmarks.benchmark import UNKNOWN
from benchseal.commands.answers import JUDGED_ANSWERS, answers_of_run, open_answers, part_of
from benchseal.commands.verify import ImportOptions, Scored
from benchseal.errors import UsageError
from benchseal.imported.reading.files import open_unpacked
from benchseal.imported.reading.sources import is_bundle, is_run
from benchseal.reporting.html.page import render
from benchseal.scoring.comparison import Comparison, compare
from benchseal.scoring.gates import Limit
from benchseal.scoring.report import Report, unmeasured
from benchseal.scoring.rollup import Rollup, roll_up
from benchseal.scoring.tables import question_id
from benchseal.stored.folder import RunFolder
from benchseal.stored.pages import first_trials
from benchseal.stored.reports import read_report, refresh_reports, with_stored_judges


class OpenResult(NamedTuple):
    name: str
    report: Report
    home: Path
    answers: Scored | None = None  # a report.json has none
    is_run: bool = False


def open_result(path: Path, options: ImportOptions) -> OpenResult:
    """A run, anyone's results, a folder that `judge` made of them, or a report.json, which needs no dataset."""
    if is_run(path) or not path.exists():
        run = RunFolder.open(path, options.dataset)
        answers = answers_of_run(run)
        return OpenResult(_name(path), answers.report, run.path, answers, is_run=True)
    file = path / "report.json" if path.is_dir() else path
    if _is_report(file) and not (path / JUDGED_ANSWERS).exists():
        return OpenResult(_name(path), read_report(file), path)
    answers = open_answers(path, options)
    return OpenResult(_name(path), answers.report, path, answers)


def _is_report(file: Path) -> bool:
    text = open_unpacked(file).read() if file.is_file() and not is_bundle(file) else ""
    return all(f'"{key}"' in text for key in ("metric", "signature", "tasks"))


def compare_paths(
    paths: Sequence[Path], options: ImportOptions, on: str | None, max_drop: float | None, limits: Sequence[Limit] = ()
) -> tuple[Comparison, OpenResult, OpenResult]:
    a, b = (open_result(path, options) for path in paths)
    for file, other in ((a, b), (b, a)) if a.report.dataset == b.report.dataset else ():
        if file.report.presentation == UNKNOWN != other.report.presentation:
            raise UsageError(
                f"{file.name} does not say how its questions were put. If it was as for {other.name}, "
                f"read it with --presentation {other.report.presentation}."
            )
    # A gate must not pass because B left out the questions that it would have failed.
    a, b, notes = _on_shared_questions(a, b) if max_drop is None and not limits else (a, b, ())
    comparison = compare(a.report, b.report, (a.name, b.name), on, max_drop, limits)
    is_partial = notes or not (a.report.complete or unmeasured(a.report))
    if comparison.on == "f1" and is_partial:  # which has no question-micro mean
        comparison = comparison.model_copy(update={"measure": f"F1 over {a.report.questions:,} questions"})
    if comparison.on == "f1" and a.report.own_verdicts and b.report.own_verdicts:
        notes += ("F1 favours short answers. --on verdicts compares the verdicts that came with the files.",)
    return comparison.model_copy(update={"notes": notes + comparison.notes}), a, b


def _on_shared_questions(a: OpenResult, b: OpenResult) -> tuple[OpenResult, OpenResult, tuple[str, ...]]:
    """Other people's files each leave out questions of their own choice."""
    if not (a.answers and b.answers) or (a.is_run and b.is_run) or a.report.dataset != b.report.dataset:
        return a, b, ()
    first, second = (
        {question_id(key.task_id, gold.index) for key in answers.selection.keys for gold in key.golds}
        for answers in (a.answers, b.answers)
    )
    if first == second or not (shared := first & second) or unmeasured(a.report) or unmeasured(b.report):
        return a, b, ()
    keys = a.answers.selection.dataset.select(questions=list(shared))

    def narrowed(side: OpenResult, whole: Scored) -> OpenResult:
        part = part_of(whole, keys, whole.report.subject, "part")
        report = with_stored_judges(part.report, side.home, part.selection, part.verdicts)
        return side._replace(report=report, answers=part)

    note = f"Only the {len(shared):,} questions that both have are compared, of {len(first):,} and {len(second):,}."
    return narrowed(a, a.answers), narrowed(b, b.answers), (note,)


def _name(path: Path) -> str:
    """Enough of the path to tell two results apart, and nothing that belongs to this machine."""
    whole = path.absolute()
    return as_text(f"{whole.parent.name}/{whole.name}" if whole.name == "report.json" else whole.name)


def rollup(runs: Sequence[RunFolder], on: str | None = None) -> Rollup:
    """Each run's reports are rebuilt on the way. It goes by its id or, if two share one, by its path."""
    distinct = list({run.path.resolve(): run for run in runs}.values())
    ids = [run.record.id for run in distinct]
    names = ids if len(set(ids)) == len(ids) else [str(run.path) for run in distinct]
    return roll_up({name: refresh_reports(run) for name, run in zip(names, distinct, strict=True)}, on)


def write_comparison_page(file: Path, comparison: Comparison, a: OpenResult, b: OpenResult) -> None:
    from benchseal.reporting.html.comparison import comparison_page, side_names

    sides = zip(side_names(comparison), (a, b), strict=True)
    results = {name: (side.home, side.answers.verdicts, side.report) for name, side in sides if side.answers}
    either = a.answers or b.answers
    page = comparison_page(comparison, a.report, b.report, first_trials(either.selection, results) if either else None)
    storage.write(file, render(page))
