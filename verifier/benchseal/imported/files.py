"""Turn files that do not describe themselves into results: answers in our own format, and other tools' rows."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchseal.benchmarks.benchmark import UNKNOWN
from benchseal.datasets.dataset import Dataset, open_questions
from benchseal.datasets.manifest import find_manifest
from benchseal.datasets.pins import PinnedFiles
from benchseal.datasets.selection import Selection
from benchseal.errors import UsageError
from benchseal.imported.matching.systems import select_rows
from benchseal.imported.questions import Questions
from benchseal.imported.reading.answers import AnswersFile, mark_answers, task_named_by
from benchseal.imported.reading.other_benchmarks import refuse_other_benchmarks
from benchseal.imported.reading.rows import Sheet, join
from benchseal.imported.reading.sources import are_parts_of_one, group_by_result, read_source, say_unread, title
from benchseal.imported.score import has_predictions, score_imported
from benchseal.model import DEFAULT_DATASET
from benchseal.scoring.report import Report
from benchseal.scoring.summary import summarize
from benchseal.scoring.verdict import Verdict

Results = Iterator[tuple[Selection, list[Verdict], Report]]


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


def read_files(paths: Sequence[Path], named: Collection[Path], options: ImportOptions) -> Results:
    """Each independent result in the files. `named` are those that the user gave, and not found in a folder."""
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
        presentation = dataset.benchmark.presentation(options.presentation or dataset.benchmark.harbor_presentation)
        yield from _answer_results(answers, dataset, presentation)
        say_unread(unread := [path for path in sheets if not sheets[path].rows and path not in named], "no answers")
        sheets = {path: sheet for path, sheet in sheets.items() if path not in unread}
    if sheets:
        yield from _imported_results(sheets, named, questions, options)


def _answer_results(files: dict[Path, AnswersFile], dataset: Dataset, presentation: str) -> Results:
    def are_one(paths: Sequence[Path]) -> bool:
        return len({files[path].key.task_id for path in paths}) == len(paths)

    for group in group_by_result(list(files), are_one):
        selection, verdicts = mark_answers([files[path] for path in group], dataset, presentation)
        yield selection, verdicts, summarize(selection, verdicts, title(group, list(files)))


def _imported_results(
    sheets: dict[Path, Sheet], named: Collection[Path], questions: Questions, options: ImportOptions
) -> Results:
    def are_one(paths: Sequence[Path]) -> bool:
        return are_parts_of_one([sheets[path] for path in paths])

    paths, chosen = list(sheets), options.prediction_field
    presentation = questions.benchmark.presentation(options.presentation) if options.presentation else UNKNOWN
    if len(paths) > 1 and not are_one(paths):
        answered = [path for path in paths if has_predictions(sheets[path], questions, chosen)] or paths
        # Verdicts may be in a file of their own, and a folder may hold the dataset or a step before the answers.
        rest = [path for path in paths if path not in answered and not _joins(path, answered, sheets)]
        say_unread([path for path in rest if path not in named], "no answers")
        paths = [path for path in paths if path in answered or (path in rest and path in named)]
    for group in group_by_result(paths, are_one):
        parts = [sheets[path] for path in group]
        yield score_imported(title(group, paths), parts, questions, chosen, presentation, options.accept_near)


def _joins(path: Path, answered: Sequence[Path], sheets: dict[Path, Sheet]) -> bool:
    """Add a file's cells to the rows of the only file of answers beside it, if they are about the same rows."""
    beside = [other for other in answered if other.parent == path.parent]
    return len(beside) == 1 and bool(sheets[path].rows) and join(sheets[path].rows, sheets[beside[0]].rows)
