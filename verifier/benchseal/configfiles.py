"""Read a TOML or YAML file that a user wrote into a typed value. A fault is reported with its line."""

import re
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from benchseal.errors import UsageError, suggest
from benchseal.textfiles import check_nesting, read_text, too_deep

M = TypeVar("M", bound=BaseModel)
Place = Sequence[str | int]
LineOf = Callable[[Place], int | None]


def parse_toml(text: str, name: str, kind: type[M]) -> M:
    try:
        document = tomllib.loads(text)
    except ValueError as error:
        fault = str(error).replace("at end of document", f"at line {len(text.splitlines())}, the end")
        hint = ' Use straight quotes (").' if re.search("[\u201c\u201d]", text) else ""
        raise UsageError(f"{name} is not valid TOML: {fault}. Mend that line.{hint}") from None
    except RecursionError:
        raise too_deep(name) from None
    check_nesting(document, name)
    return validate(document, kind, name, lambda place: _toml_line(text, place))


def load_yaml(path: Path) -> tuple[Any, LineOf]:
    """The document, and a way to find the line of any place in it. JSON is YAML too."""
    import yaml

    text = read_text(path)
    try:
        tabs_spread = text.expandtabs(2) if text.lstrip().startswith("{") else text
        root, document = yaml.compose(tabs_spread, yaml.SafeLoader), yaml.safe_load(tabs_spread)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UsageError(f"{path}, line {line}: not valid YAML ({error.problem}). Mend that line.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise UsageError(f"{path} is not valid YAML ({error}). Mend it.") from None
    except RecursionError:
        raise too_deep(str(path)) from None
    check_nesting(document, str(path))

    def line_of(place: Place) -> int | None:
        node, line = root, None
        for step in place:
            if isinstance(node, yaml.MappingNode) and (pairs := [p for p in node.value if p[0].value == step]):
                line, node = pairs[-1][0].start_mark.line + 1, pairs[-1][1]
            elif isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
                node = node.value[step]
                line = node.start_mark.line + 1
        return line

    return document, line_of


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
        case "tuple_type" | "list_type":
            raise UsageError(f'{where}: {key} must be a list, such as ["one", "two"].')
        case "model_type" | "dict_type":
            raise UsageError(f"{where}: {key} must hold keys and their values.")
        case _:
            raise UsageError(f"{where}: {key}: {fault['msg'].removeprefix('Value error, ')}.")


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
