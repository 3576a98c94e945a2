"""Say what each path holds, and which files belong to one result."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from benchseal.base.console import say_once
from benchseal.base.textfiles import as_text
from benchseal.benchmarks.keys import AnswerKey
from benchseal.errors import UsageError
from benchseal.imported.questions import Questions, Slot
from benchseal.imported.reading.answers import AnswersFile, is_index, read_answers, task_named_by
from benchseal.imported.reading.files import SPREADSHEETS, TABLE_SUFFIXES, read_document, suffix_of
from benchseal.imported.reading.rows import Sheet, read_sheet

_RESULT_SUFFIXES = (".json", ".jsonl", ".ndjson", ".zip")
_JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*"')
_NAMED_FILES = 10
_ZIP_MARK = b"PK\x03\x04"


def is_run(path: Path) -> bool:
    return (path / "run.json").is_file()


def is_bundle(path: Path) -> bool:
    is_archive = path.is_file() and (suffix_of(path) == ".zip" or _start_of(path).startswith(_ZIP_MARK))
    return is_archive and suffix_of(path) not in SPREADSHEETS


def entries(folder: Path) -> list[Path]:
    """The files and folders in it that may hold results. The others are named. Links to folders are not followed."""
    visible = [path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "__"))]
    found = list(filter(_may_hold_results, visible))
    say_unread(sorted(set(visible) - set(found)), "no JSON, CSV, TSV or bundle")
    return found


def _may_hold_results(path: Path) -> bool:
    if not path.is_file():
        return path.is_dir() and not path.is_symlink()
    return suffix_of(path) in (*_RESULT_SUFFIXES, *TABLE_SUFFIXES) or bool(_JSON_START.match(_start_of(path)))


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(100)


def say_unread(paths: Sequence[Path], reason: str) -> None:
    if paths:
        more = f" and {len(paths) - _NAMED_FILES:,} more" if len(paths) > _NAMED_FILES else ""
        say_once(f"Passed over ({reason}): {', '.join(as_text(path) for path in paths[:_NAMED_FILES])}{more}.")


def read_source(path: Path, questions: Questions, task: AnswerKey | None) -> AnswersFile | Sheet:
    """An answers.json of ours or anyone's rows. `task` is the conversation that the user says it is for."""
    document = read_document(path, questions)
    key = task or task_named_by(path, questions.dataset)
    if key and _is_flat(document):
        return read_answers(path, document, key)
    if _is_flat(document):
        example = questions.dataset.keys[0].sample_id
        raise UsageError(
            f"{path} holds answers by index, and does not say for which conversation. "
            f"Add --task-id {example}, or name the file {example}.json."
        )
    sheet = read_sheet(document, as_text(path.name), questions)
    if not sheet.rows and (by_id := questions.by_id()):
        sheet = read_sheet(read_document(path, by_id), sheet.name, by_id)
    if key and not sheet.rows:
        return read_answers(path, read_document(path, questions), key)
    return sheet


def _is_flat(document: Any) -> bool:
    """Whether it is an object from index to text."""
    if not isinstance(document, dict) or any(isinstance(value, dict | list) for value in document.values()):
        return False
    return sum(map(is_index, document)) > len(document) / 2


def group_by_result(paths: Sequence[Path], are_one: Callable[[Sequence[Path]], bool]) -> list[Sequence[Path]]:
    """All files if they are one result; else those of each subfolder, and so on down to single files."""
    if len(paths) == 1 or are_one(paths):
        return [paths]
    root = _shared_path(paths)
    branches: dict[str, list[Path]] = defaultdict(list)
    for path in paths:
        branch, *below = _absolute(path).relative_to(root).parts
        branches[branch if below else ""].append(path)
    if len(branches) == 1:
        return [[path] for path in paths]
    return [group for branch in branches.values() for group in group_by_result(branch, are_one)]


def title(group: Sequence[Path], among: Sequence[Path]) -> str:
    """The name of the file or the folder, with as much of its path as tells it from the others."""
    own, root = _shared_path(group), _shared_path(among)
    return as_text(own.name if own == root else own.relative_to(root).as_posix()) or "results"


def _shared_path(paths: Sequence[Path]) -> Path:
    return Path(os.path.commonpath(list(map(_absolute, paths))))


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def are_parts_of_one(sheets: Sequence[Sheet]) -> bool:
    """Parts share their fields and answer different questions; independent results answer the same ones."""
    seen: set[Slot] = set()
    filled = [sheet for sheet in sheets if sheet.rows]
    for sheet in filled:
        asked = {row.slots[0] for row in sheet.rows if row.slots}
        names, first_names = _field_names(sheet), _field_names(filled[0])
        if len(asked & seen) > min(len(asked), len(seen)) / 2 or not (names <= first_names or names >= first_names):
            return False
        seen |= asked
    return True


def _field_names(sheet: Sheet) -> set[str]:
    """The outermost names that every row has."""
    return set.intersection(*({name.partition(".")[0] for name in row.cells} for row in sheet.rows[:500]))
