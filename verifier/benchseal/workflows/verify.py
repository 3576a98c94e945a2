"""Score answers that were made elsewhere."""

from pathlib import Path

from benchseal import limits
from benchseal.datasets.dataset import open_dataset
from benchseal.errors import UsageError
from benchseal.model import Presentation
from benchseal.scoring.report import Report
from benchseal.scoring.summary import summarize
from benchseal.submissions.results.answers import mark_answers, read_answers, task_named_by
from benchseal.textfiles import parse_json, read_text


def verify_answers(path: Path, dataset_name: str, task_id: str | None, presentation: Presentation) -> Report:
    dataset = open_dataset(dataset_name)
    if path.is_dir():
        keys = {file: task_named_by(file, dataset) for file in sorted(path.rglob("*.json"))}
    else:
        keys = {path: dataset.key(task_id) if task_id else task_named_by(path, dataset)}
    files = [
        read_answers(file, parse_json(read_text(file, limits.RESULTS_BYTES), str(file)), key)
        for file, key in keys.items()
        if key
    ]
    if not files:
        raise UsageError(f"{path} does not say which conversation it answers. Add --task-id.")
    return summarize(*mark_answers(files, dataset, presentation), path.name)
