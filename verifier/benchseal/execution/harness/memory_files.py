"""Read what a memory's file declares, without running it."""

import ast
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field, StrictBool, StrictFloat, StrictInt, StrictStr

from benchseal.base.config import validate
from benchseal.base.textfiles import read_text
from benchseal.errors import UsageError
from benchseal.execution.harness.harness import NpmPackage
from benchseal.execution.harness.model_files import pin_local_models
from benchseal.model import Needs, Pin, ServerProgram, Value


class Declarations(Value):
    """The module-level names that mean something to benchseal."""

    version: str | None = Field(None, pattern=r"^[\w.+-]{1,40}$", coerce_numbers_to_str=True)
    python: str | None = None
    requirements: tuple[str, ...] = ()
    npm: tuple[NpmPackage, ...] = ()
    model_files: dict[str, Pin] = Field(default_factory=dict)
    servers: tuple[ServerProgram, ...] = ()
    needs: Needs = Field(default_factory=Needs)
    settings: dict[str, StrictBool | StrictInt | StrictFloat | StrictStr] = Field(default_factory=dict)
    answer_settings: tuple[str, ...] = ()


@dataclass(frozen=True)
class MemoryFile:
    source: str
    declares: Declarations
    cleans_up: bool
    local_models: list[Path]


def read_memory_file(path: Path, private: Collection[Path]) -> MemoryFile:
    source = read_text(path)
    tree = _parse(source, path)
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    methods = {
        node.name for kind in classes for node in kind.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    }
    if not ({"retain", "recall"} <= methods or any(kind.bases for kind in classes)):
        raise UsageError(f"{path} needs a class with retain(self, session) and recall(self, question, k). Add one.")
    assigned = _assignments(tree)
    values = {name: _literal(name, node, path) for name, node in assigned.items()}
    models = pin_local_models(values, path.parent, private)
    declares = validate(values, Declarations, str(path), lambda place: assigned[str(place[0])].lineno)
    return MemoryFile(source, declares, "cleanup" in methods, models)


def _parse(source: str, path: Path) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except SyntaxError as error:
        raise UsageError(f"{path}, line {error.lineno or 1}: not valid Python ({error.msg}). Mend that line.") from None
    except (ValueError, RecursionError, MemoryError):
        raise UsageError(f"{path} cannot be read as Python. Check that it is the right file.") from None


def _assignments(tree: ast.Module) -> dict[str, ast.expr]:
    found = {}
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                found[name] = value
    return {name: value for name, value in found.items() if name in Declarations.model_fields}


def _literal(name: str, node: ast.expr, path: Path) -> object:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise UsageError(
            f"{path}, line {node.lineno}: `{name}` is read without running the file, so it cannot hold a variable "
            "or a call. Write its value out, or give the variable another name."
        ) from None
