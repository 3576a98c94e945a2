"""Our own format: one answers.json for each conversation, from question index to answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchseal.base.textfiles import as_text
from benchseal.benchmarks.keys import AnswerKey
from benchseal.datasets.dataset import Dataset
from benchseal.datasets.selection import Selection
from benchseal.errors import UsageError
from benchseal.scoring.verdict import Verdict, verify_task

_INDEX = re.compile(r"\s*([0-9]{1,9})\s*")


@dataclass(frozen=True)
class AnswersFile:
    key: AnswerKey
    answers: dict[int, str]
    remark: str | None  # about the keys that were ignored


def is_index(name: str) -> bool:
    return _INDEX.fullmatch(name) is not None


def task_named_by(path: Path, dataset: Dataset) -> AnswerKey | None:
    """The task of `conv-26.json` or of `conv-26/answers.json`, in any letter case."""
    stem = path.name.casefold().removesuffix(".gz").removesuffix(".json")
    name = path.absolute().parent.name.casefold() if stem == "answers" else stem
    return next((key for key in dataset.keys if key.sample_id.casefold() == name), None)


def read_answers(path: Path, document: Any, key: AnswerKey) -> AnswersFile:
    known = {gold.index for gold in key.golds}
    entries = document.items() if isinstance(document, dict) else ()
    answers = {int(name): as_text(value) for name, value in entries if is_index(name) and int(name) in known}
    if not answers and document != {}:
        raise UsageError(
            f"{path}, top level: expected an object from question index (0 to {len(known) - 1}) to answer. "
            'Write it as {"0": "first answer", "1": "second answer"}.'
        )
    ignored = [name for name, _ in entries if not (is_index(name) and int(name) in known)]
    shown = ", ".join(repr(name[:20]) for name in ignored[:5])
    remark = f"{path.name} has keys that are no question's index, {len(ignored):,} in all: {shown}."
    return AnswersFile(key, answers, remark if ignored else None)


def mark_answers(files: Sequence[AnswersFile], dataset: Dataset, presentation: str) -> tuple[Selection, list[Verdict]]:
    by_task = {file.key.task_id: file for file in files}
    selection = Selection(dataset, dataset.select(list(by_task)), presentation)
    marked = ((key, by_task[key.task_id]) for key in selection.keys)
    return selection, [verify_task(selection, key, file.answers, reason=file.remark) for key, file in marked]
