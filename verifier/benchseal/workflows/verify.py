"""Score and audit whatever someone hands over: answers, a run, a bundle or another tool's results."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from benchseal.datasets.dataset import open_dataset
from benchseal.errors import BenchsealError, UsageError
from benchseal.model import Presentation
from benchseal.scoring.report import Report
from benchseal.scoring.summary import summarize
from benchseal.scoring.verdict import Exam, Verdict
from benchseal.submissions.results.answer_audit import audit_answers
from benchseal.submissions.results.answers import AnswersFile, mark_answers
from benchseal.submissions.results.claims import check_claim
from benchseal.submissions.results.foreign import Foreign, score_foreign
from benchseal.submissions.results.questions import Questions
from benchseal.submissions.results.report import Claimed, Finding, ForeignReport
from benchseal.submissions.results.rows import Sheet
from benchseal.submissions.results.sources import are_parts_of_one, expand, is_bundle, is_run, read_source
from benchseal.submissions.results.systems import select_rows
from benchseal.textfiles import as_text


@dataclass(frozen=True)
class Reading:
    """How to read files that do not describe themselves. The fields are flags of `benchseal verify`."""

    dataset: str | None = None
    task_id: str | None = None
    presentation: Presentation | None = None
    prediction_field: str | None = None
    where: Mapping[str, str] = field(default_factory=dict)
    accept_near: bool = False


@dataclass(frozen=True)
class Result:
    exam: Exam
    verdicts: Sequence[Verdict]
    report: Report


@dataclass(frozen=True)
class Verified:
    exam: Exam
    report: Report
    claimed: Claimed
    findings: tuple[Finding, ...]

    @property
    def holds(self) -> bool:
        return self.report.holds and (self.claimed.claim is None or self.claimed.claim_matches is not None)


def verify(paths: Sequence[Path], reading: Reading, claim: Decimal | None = None) -> list[Verified]:
    """One entry for each independent result at the paths."""
    results = list(_results(paths, reading))
    if claim is not None and len(results) > 1:
        raise UsageError(f"--claim is about one result, and these are {len(results)}. Verify them one at a time.")
    return [_audited(result, claim) for result in results]


def read_results(paths: Sequence[Path], reading: Reading | None = None) -> Result:
    """The one result that the paths hold together, for commands that go on to judge or compare it."""
    first, *others = _results(paths, reading or Reading())
    if others:
        subjects = ", ".join(result.report.subject for result in (first, *others)[:5])
        raise UsageError(f"These are {len(others) + 1} separate results ({subjects}). Give one of them.")
    if isinstance(first.report, ForeignReport) and first.report.unscored:
        raise BenchsealError(first.report.unscored)
    return first


def _results(paths: Sequence[Path], reading: Reading) -> Iterator[Result]:
    files = []
    for path in paths:
        if not (found := list(expand(path))):
            raise UsageError(
                f"{path} holds no JSON, JSON Lines, CSV or TSV file, and no run or bundle. Check the path."
            )
        files += found
    loose = []
    for path in {path.resolve(): path for path in files}.values():
        if is_run(path):
            yield _run_result(path, reading.dataset)
        elif is_bundle(path):
            raise UsageError("Bundles are not wired yet.")
        else:
            loose.append(path)
    if loose:
        yield from _loose_results(loose, set(paths), reading)


def _run_result(path: Path, dataset: str | None) -> Result:
    # What runs need takes long to import, and a file does not need it.
    from benchseal.workflows.reports import stored_verdicts
    from benchseal.workflows.run_folder import RunFolder
    from benchseal.workflows.verify_run import verify_run

    report = verify_run(path, dataset)
    folder = RunFolder.open(path)
    exam = folder.exam(dataset)
    return Result(exam, stored_verdicts(folder, exam), report)


def _loose_results(paths: list[Path], named: set[Path], reading: Reading) -> Iterator[Result]:
    """`named` are the files that the user gave themselves, as opposed to those found in a folder."""
    questions = Questions(open_dataset(reading.dataset or "locomo"))
    task = questions.dataset.key(reading.task_id) if reading.task_id else None
    sources = {
        path: read_source(path, questions, task if path in named or path.stem == "answers" else None) for path in paths
    }
    answers = [source for source in sources.values() if isinstance(source, AnswersFile)]
    sheets = {path: select_rows(source, reading.where) for path, source in sources.items() if isinstance(source, Sheet)}
    if task and not answers:
        raise UsageError("--task-id is for an answers.json. Drop it: these rows are aligned by their questions.")
    yield from _answer_results([file for file in answers if task in (None, file.key)], questions, reading)
    if answers:
        sheets = {path: sheet for path, sheet in sheets.items() if sheet.rows or path in named}
    for foreign in _foreign_results(sheets, named, questions, reading.prediction_field):
        yield Result(*score_foreign(foreign, questions, reading.presentation or "unknown", reading.accept_near))


def _answer_results(files: list[AnswersFile], questions: Questions, reading: Reading) -> Iterator[Result]:
    """Files for different conversations are one result. Where a conversation recurs, each folder is its own."""
    groups: list[list[AnswersFile]] = [files] if files else []
    if len({file.key.task_id for file in files}) < len(files):
        groups = []
        for file in files:
            home = next((group for group in groups if file.belongs_with(group)), None)
            if home is None:
                groups.append([file])
            else:
                home.append(file)
    for group in groups:
        exam, verdicts = mark_answers(group, questions.dataset, reading.presentation or "harbor")
        yield Result(exam, verdicts, summarize(exam, verdicts, _title([file.path for file in group])))


def _foreign_results(
    sheets: dict[Path, Sheet], named: set[Path], questions: Questions, prediction: str | None
) -> Iterator[Foreign]:
    if not sheets:
        return
    if len(sheets) == 1 or are_parts_of_one(list(sheets.values()), questions):
        yield Foreign.of(_title(list(sheets)), list(sheets.values()), questions, prediction)
        return
    root = _shared_path(list(sheets))
    apart = {
        path: Foreign.of(as_text(_absolute(path).relative_to(root)), [sheet], questions, prediction)
        for path, sheet in sheets.items()
    }
    # A folder often holds a copy of the dataset, or its own summary, beside the results.
    kept = {path: foreign for path, foreign in apart.items() if foreign.fields.prediction or path in named} or apart
    if len(kept) > 1 and are_parts_of_one(parts := [sheets[path] for path in kept], questions):
        yield Foreign.of(_title(list(kept)), parts, questions, prediction)
    else:
        yield from kept.values()


def _title(paths: Sequence[Path]) -> str:
    """A file's name, or that of the folder which several files share."""
    return as_text(_shared_path(paths).name) or "results"


def _shared_path(paths: Sequence[Path]) -> Path:
    return Path(os.path.commonpath(list(map(_absolute, paths))))


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _audited(result: Result, claim: Decimal | None) -> Verified:
    report = result.report
    claimed, findings = (report.claimed, [*report.findings]) if isinstance(report, ForeignReport) else (Claimed(), [])
    findings += audit_answers(result.exam, result.verdicts)
    if claim is not None:
        claimed, unmet = check_claim(claim, report, claimed)
        findings += unmet
    return Verified(result.exam, report, claimed, tuple(findings))
