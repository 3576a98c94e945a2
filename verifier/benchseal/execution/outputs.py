"""Make sense of what a harness wrote. A bad file is the harness's failure, never an error of ours."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from benchseal import limits
from benchseal.errors import UsageError
from benchseal.model import Outputs, QuestionTrace
from benchseal.textfiles import as_text, decode, parse_json


def read_outputs(files: Mapping[str, bytes], asked: Collection[int]) -> tuple[Outputs, str | None]:
    """The outputs for the questions that were asked, and what is wrong with answers.json, if anything."""
    fault, answers, retrieved, traces = None, {}, {}, {}
    try:
        answers = {index: as_text(value) for index, value in _by_index(files, "answers.json", asked).items()}
    except UsageError as error:
        fault = f"left no usable answers. {error}"
    if flooded := [index for index, answer in answers.items() if len(answer) > limits.ANSWER_CHARACTERS]:
        fault = f"gave answers of more than {limits.ANSWER_CHARACTERS:,} characters, which count as empty"
        answers |= dict.fromkeys(flooded, "")
    with suppress(UsageError):
        ranked = _by_index(files, "retrieved.json", asked)
        retrieved = {index: tuple(map(as_text, ids)) for index, ids in ranked.items() if isinstance(ids, list)}
    with suppress(UsageError, ValidationError):
        traces = {index: QuestionTrace.model_validate(t) for index, t in _by_index(files, "trace.json", asked).items()}
    return Outputs(answers, retrieved, traces), fault


def _by_index(files: Mapping[str, bytes], name: str, asked: Collection[int]) -> dict[int, Any]:
    if name not in files:
        raise UsageError(f"It must write {name} into BENCHSEAL_OUT.")
    document = parse_json(decode(files[name], name), name)
    if not isinstance(document, dict):
        raise UsageError(f'{name} must be an object from index to answer, such as {{"0": "..."}}.')
    return {index: document[str(index)] for index in asked if str(index) in document}
