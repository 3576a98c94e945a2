"""Make sense of what a harness wrote. A bad file is the harness's failure, never an error of ours."""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from benchseal import limits
from benchseal.base.textfiles import as_text, json_faults, parse_json
from benchseal.errors import UsageError
from benchseal.model import Outputs, QuestionTrace

_MOST_DIGITS = 18


def read_outputs(files: Mapping[str, bytes], asked: Collection[int]) -> tuple[Outputs, str | None]:
    """The outputs for the questions that were asked, and what is wrong with answers.json, if anything."""
    fault, answers = None, {}
    try:
        answers = {index: as_text(value) for index, value in _answers(files, asked).items()}
    except UsageError as error:
        fault = f"left no usable answers. {error}"
    if flooded := [index for index, answer in answers.items() if len(answer) > limits.ANSWER_CHARACTERS]:
        fault = f"gave answers of more than {limits.ANSWER_CHARACTERS:,} characters, which count as empty"
        answers |= dict.fromkeys(flooded, "")
    ranked, traced = (_optional(files, name, asked) for name in ("retrieved.json", "trace.json"))
    retrieved = {index: _texts(ids) for index, ids in ranked.items() if isinstance(ids, list)}
    traces = {index: _trace(entry) for index, entry in traced.items() if isinstance(entry, dict)}
    return Outputs(answers, retrieved, traces), fault


def _answers(files: Mapping[str, bytes], asked: Collection[int]) -> dict[int, Any]:
    name = "answers.json"
    if name not in files:
        raise UsageError(f"It must write {name} into BENCHSEAL_OUT.")
    document = parse_json(files[name].decode("utf-8-sig", "replace"), name)
    if not isinstance(document, dict):
        raise UsageError(f'{name} must be an object from index to answer, such as {{"0": "..."}}.')
    return _by_index(document, asked)


def _optional(files: Mapping[str, bytes], name: str, asked: Collection[int]) -> dict[int, Any]:
    """Depth and long numbers are let through here, so that they spoil only the entry that has them."""
    document = None
    with suppress(UsageError), json_faults(name):
        document = json.loads(files.get(name, b"").decode("utf-8-sig", "replace"), parse_int=_count)
    return _by_index(document, asked) if isinstance(document, dict) else {}


def _by_index(document: Mapping[str, Any], asked: Collection[int]) -> dict[int, Any]:
    return {index: document[str(index)] for index in asked if str(index) in document}


def _count(digits: str) -> int | None:
    return int(digits) if len(digits) <= _MOST_DIGITS else None


def _texts(items: list[Any]) -> tuple[str, ...]:
    """An item that is no text keeps its place, or those after it would rise in rank."""
    return tuple("" if isinstance(item, list | dict) else as_text(item) for item in items)


def _trace(entry: Mapping[str, Any]) -> QuestionTrace:
    """The fields of an entry that are sound."""
    fields = {name: entry[name] for name in QuestionTrace.model_fields if name in entry and name != "foreign"}
    if isinstance(fields.get("recalled"), list):
        fields["recalled"] = _texts(fields["recalled"])
    try:
        return QuestionTrace.model_validate(fields)
    except ValidationError as error:
        unsound = {fault["loc"][0] for fault in error.errors()}
        return QuestionTrace.model_validate({name: fields[name] for name in fields.keys() - unsound})
