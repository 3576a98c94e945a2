"""Read a TOML or YAML file that a user wrote into a typed value. A fault is reported with its line."""

import re
import tomllib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from benchseal.base.textfiles import check_nesting, read_text, too_deep
from benchseal.errors import UsageError, suggest

M = TypeVar("M", bound=BaseModel)
Place = Sequence[str | int]
LineOf = Callable[[Place], int | None]


def parse_toml(text: str, name: str, kind: type[M]) -> M:
    return validate(_toml_document(text, name), kind, name, partial(_toml_line, text))


def load_toml(path: Path) -> tuple[Any, LineOf]:
    """The document, and a way to find the line of any place in it."""
    text = read_text(path)
    return _toml_document(text, str(path)), partial(_toml_line, text)


def load_yaml(path: Path) -> tuple[Any, LineOf]:
    """Like `load_toml`. JSON is YAML too."""
    from benchseal.base.yaml_loader import parse_yaml

    return parse_yaml(read_text(path), str(path))


def validate(document: object, kind: type[M], name: str, line_of: LineOf = lambda place: None) -> M:
    try:
        return kind.model_validate(document)
    except ValidationError as error:
        # A mistyped key also shows up as a missing one; the typo is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    place, line = fault["loc"], line_of(fault["loc"])
    where, key = f"{name}, line {line}" if line else name, ".".join(map(str, place)) or "the file"
    match fault["type"]:
        case "extra_forbidden":
            raise UsageError(f"{where}: unknown key '{key}'. {suggest(str(place[-1]), _keys_at(kind, place[:-1]))}")
        case "missing":
            raise UsageError(f"{where}: the key '{key}' is missing. Add it.")
        case "literal_error" if place[-1] == "format":
            raise UsageError(
                f"{where}: this benchseal reads format {fault['ctx']['expected']}. Write that, unquoted, or upgrade."
            )
        case "literal_error":
            choices = re.findall(r"'([^']*)'", fault["ctx"]["expected"])
            raise UsageError(f"{where}: {key} cannot be '{fault['input']}'. {suggest(str(fault['input']), choices)}")
        case "string_type" if isinstance(fault["input"], int | float):
            raise UsageError(f"{where}: {key} must be text. Put it in quotes.")
        case "tuple_type" | "list_type":
            raise UsageError(f'{where}: {key} must be a list, such as ["one", "two"].')
        case "model_type" | "dict_type":
            raise UsageError(f"{where}: {key} must hold keys and their values.")
        case _:
            raise UsageError(f"{where}: {key}: {fault['msg'].removeprefix('Value error, ')}.")


def _toml_document(text: str, name: str) -> dict[str, Any]:
    try:
        document = tomllib.loads(text)
    except ValueError as error:
        fault = str(error).replace("at end of document", f"at line {len(text.splitlines())}, the end")
        # Quoted, so that a character which cannot be seen is spelt out.
        place = re.search(r"line (\d+), column \d+\)$", fault)
        quoted = ": " + repr(text.split("\n")[int(place[1]) - 1][:80]) if place else ""
        raise UsageError(f"{name} is not valid TOML: {fault}. Mend that line{quoted}.") from None
    except RecursionError:
        raise too_deep(name) from None
    check_nesting(document, name)
    return document


def _toml_line(text: str, place: Place) -> int | None:
    """tomllib keeps no positions, so look for each key below the one before it."""
    lines, found = text.splitlines(), None
    for key in (step for step in place if isinstance(step, str)):
        pattern = re.compile(rf"""\s*\[*\s*([\w-]+\.)*["']?{re.escape(key)}["']?\s*[=\].]""")
        found = next((number for number in range(found or 0, len(lines)) if pattern.match(lines[number])), found)
    return None if found is None else found + 1


def _keys_at(kind: type[BaseModel], place: Place) -> list[str]:
    for step in place:
        if isinstance(step, str) and step in kind.model_fields:
            kind = _model_in(kind.model_fields[step].annotation) or kind
    return list(kind.model_fields)


def _model_in(annotation: object) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
