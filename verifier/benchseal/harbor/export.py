"""Write a dataset's conversations as Harbor tasks."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchseal.base import storage
from benchseal.datasets.dataset import open_dataset
from benchseal.errors import UsageError
from benchseal.execution.harness.harness import write_folder
from benchseal.harbor.task import task_files
from benchseal.model import Value
from benchseal.scoring.verdict import Exam


class Exported(Value):
    folder: str
    metric: str
    tasks: tuple[str, ...]  # the names of their folders


def export_harbor(reference: str, tasks: Sequence[str], output: Path) -> Exported:
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise UsageError(f"{output} already exists, and is not an empty folder. Choose another --output.")
    dataset = open_dataset(reference)
    exam = Exam(dataset, dataset.select(tasks), "harbor")
    try:
        output.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=output) as scratch:
            for key in exam.keys:
                write_folder(task_files(exam, key), Path(scratch, key.sample_id))
            for key in exam.keys:
                Path(scratch, key.sample_id).rename(output / key.sample_id)
    except OSError as error:
        raise storage.cannot_write(output, error) from error
    return Exported(folder=str(output), metric=exam.metric, tasks=tuple(key.sample_id for key in exam.keys))
