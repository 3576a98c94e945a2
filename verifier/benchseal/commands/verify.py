"""Score and audit whatever someone hands over: answers, a run, a bundle or another tool's results."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from benchseal.benchmarks.benchmark import UNKNOWN
from benchseal.datasets.dataset import Dataset, open_questions
from benchseal.datasets.manifest import find_manifest
from benchseal.datasets.pins import PinnedFiles
from benchseal.datasets.selection import Selection
from benchseal.errors import BenchsealError, UsageError
from benchseal.imported.audit.answers import audit_answers
from benchseal.imported.audit.claims import check_claim, lacks_verdicts
from benchseal.imported.audit.verdicts import above_ceiling, contradictions
from benchseal.imported.matching.systems import select_rows
from benchseal.imported.questions import Questions
from benchseal.imported.reading.answers import AnswersFile, mark_answers, task_named_by
from benchseal.imported.reading.other_benchmarks import refuse_other_benchmarks
from benchseal.imported.reading.rows import Sheet
from benchseal.imported.reading.sources import (
    are_parts_of_one,
    expand,
    group_by_result,
    is_bundle,
    is_run,
    read_source,
    title,
)
from benchseal.imported.report import Claimed, Finding, ImportedReport
from benchseal.imported.score import ImportedRows, has_predictions, score_imported
from benchseal.model import DEFAULT_DATASET
from benchseal.scoring.report import Report
from benchseal.scoring.summary import summarize
from benchseal.scoring.verdict import Verdict


@dataclass(frozen=True)
class ImportOptions:
    """How to read files that do not describe themselves. The fields are flags of `benchseal verify`."""

    dataset: str | None = None
    task_id: str | None = None
    presentation: str | None = None
    prediction_field: str | None = None
    where: Mapping[str, str] = field(default_factory=dict)
    accept_near: bool = False
    trust_ids: bool = False


@dataclass(frozen=True)
class Scored:
    selection: Selection
    verdicts: Sequence[Verdict]
    report: Report


@dataclass(frozen=True)
class Verified:
    selection: Selection
    report: Report
    claimed: Claimed
    findings: tuple[Finding, ...]

    @property
    def holds(self) -> bool:
        return self.report.holds and self.claimed.holds

    @property
    def is_verifiable(self) -> bool:
        return self.report.holds and (self.claimed.holds or not lacks_verdicts(self.report, self.claimed))


def verify(paths: Sequence[Path], options: ImportOptions, claim: Decimal | None = None) -> list[Verified]:
    """One entry for each independent result at the paths."""
    results = list(_results(paths, options))
    if claim is not None and len(results) > 1:
        raise UsageError(f"--claim is about one result, and these are {len(results)}. Verify them one at a time.")
    return [_audited(result, claim) for result in results]


def read_results(paths: Sequence[Path], options: ImportOptions | None = None) -> Scored:
    """The one result that the paths hold together, for commands that go on to judge or compare it."""
    first, *others = _results(paths, options or ImportOptions())
    if others:
        subjects = ", ".join(result.report.subject for result in (first, *others)[:5])
        raise UsageError(f"These are {len(others) + 1} separate results ({subjects}). Give one of them.")
    if isinstance(first.report, ImportedReport) and first.report.unscored:
        raise BenchsealError(first.report.unscored)
    return first


def _results(paths: Sequence[Path], options: ImportOptions) -> Iterator[Scored]:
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
            yield _run_result(path, options.dataset)
        elif is_bundle(path):
            yield _bundle_result(path, options.dataset)
        else:
            loose.append(path)
    if loose:
        yield from _loose_results(loose, set(paths), options)


def _run_result(path: Path, dataset: str | None) -> Scored:
    # What runs need takes long to import, and a file does not need it.
    from benchseal.stored.check import verify_run
    from benchseal.stored.folder import RunFolder

    folder = RunFolder.open(path, dataset)
    return Scored(folder.selection, *verify_run(folder))


def _bundle_result(path: Path, dataset: str | None) -> Scored:
    from benchseal.bundles.verify import open_bundle

    with open_bundle(path, dataset) as bundle:
        return Scored(bundle.selection, bundle.verdicts, bundle.report)


def _loose_results(paths: list[Path], named: set[Path], options: ImportOptions) -> Iterator[Scored]:
    """`named` are the files that the user gave themselves, as opposed to those found in a folder."""
    if not options.dataset and PinnedFiles(*find_manifest(DEFAULT_DATASET)).missing:
        refuse_other_benchmarks(paths)  # before a download that would be of no use
    questions = Questions(dataset := open_questions(options.dataset or DEFAULT_DATASET), options.trust_ids)
    task = dataset.key(options.task_id) if options.task_id else None
    answers: dict[Path, AnswersFile] = {}
    sheets: dict[Path, Sheet] = {}
    for path in paths:
        is_task = path in named or (path.stem == "answers" and not task_named_by(path, dataset))
        source = read_source(path, questions, task if is_task else None)
        if isinstance(source, Sheet):
            sheets[path] = select_rows(source, options.where)
        elif task in (None, source.key):
            answers[path] = source
    if not (options.dataset or answers or any(sheet.rows for sheet in sheets.values())):
        refuse_other_benchmarks(paths)
    if task and not answers:
        raise UsageError(f"There is no answers.json for {task.task_id} here. Other tools' files need no --task-id.")
    if answers:
        yield from _answer_results(answers, dataset, dataset.benchmark.presentation(options.presentation))
        sheets = {path: sheet for path, sheet in sheets.items() if sheet.rows or path in named}
    if sheets:
        yield from _imported_results(sheets, named, questions, options)


def _answer_results(files: dict[Path, AnswersFile], dataset: Dataset, presentation: str) -> Iterator[Scored]:
    def are_one(paths: Sequence[Path]) -> bool:
        return len({files[path].key.task_id for path in paths}) == len(paths)

    for group in group_by_result(list(files), are_one):
        selection, verdicts = mark_answers([files[path] for path in group], dataset, presentation)
        yield Scored(selection, verdicts, summarize(selection, verdicts, title(group, list(files))))


def _imported_results(
    sheets: dict[Path, Sheet], named: set[Path], questions: Questions, options: ImportOptions
) -> Iterator[Scored]:
    def are_one(paths: Sequence[Path]) -> bool:
        return are_parts_of_one([sheets[path] for path in paths])

    paths, chosen = list(sheets), options.prediction_field
    presentation = questions.benchmark.presentation(options.presentation) if options.presentation else UNKNOWN
    if len(paths) > 1 and not are_one(paths):
        # A folder often holds a copy of the dataset, or a step before the answers, beside the results.
        paths = [path for path in paths if path in named or has_predictions(sheets[path], questions, chosen)] or paths
    for group in group_by_result(paths, are_one):
        imported = ImportedRows.of(title(group, paths), [sheets[path] for path in group], questions, chosen)
        yield Scored(*score_imported(imported, questions, presentation, options.accept_near))


def _audited(result: Scored, claim: Decimal | None) -> Verified:
    report = result.report
    claimed, findings = (report.claimed, [*report.findings]) if isinstance(report, ImportedReport) else (Claimed(), [])
    contradicted = contradictions(result.selection, result.verdicts, report)
    claimed = claimed.model_copy(update={"contradicted": tuple(contradicted)})
    findings = [*contradicted.values(), *findings, *above_ceiling(result.selection, report)]
    findings += audit_answers(result.selection, result.verdicts)
    if claim is not None:
        claimed, unmet = check_claim(claim, report, claimed)
        findings += unmet
    return Verified(result.selection, report, claimed, tuple(findings))
