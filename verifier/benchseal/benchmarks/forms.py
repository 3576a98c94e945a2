"""How one kind of case is put to a judge, and how a published prompt is read out of its authors' source file."""

import ast
import warnings
from typing import Literal

from benchseal.base.download import DownloadError, fetched
from benchseal.model import Pin, Value

ANY_KIND = ""  # the form for the kinds of case that have none of their own
QUESTION, GOLD, ANSWER = "{question}", "{gold}", "{answer}"

ReplyShape = Literal["verdict", "score", "yes or no", "label"]


class Parameters(Value):
    """What a prompt's authors send beside their messages."""

    temperature: Literal[0] = 0
    n: Literal[1] | None = None
    max_tokens: int | None = None
    response_format: dict[str, str] | None = None


class Form(Value):
    """One that is `published` is sent as its authors send it: the texts go in bare, and no try is worded anew."""

    text: str
    system: str | None = None
    reply: ReplyShape = "verdict"
    published: Parameters | None = None


def parsed(pin: Pin, name: str) -> ast.Module:
    """A pinned source file, which is never run."""
    try:
        source = fetched(pin, name).read_bytes()
    except DownloadError as error:
        raise DownloadError(f"{error} Or use --judge-prompt strict, which needs no download.") from None
    with warnings.catch_warnings(action="ignore"):  # of stray backslashes in strings
        return ast.parse(source)


def assigned(module: ast.Module, variable: str) -> list[ast.expr]:
    """Each value that the variable is given, in the order of the file."""
    found = [
        node for node in ast.walk(module) if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == variable
    ]
    return [node.value for node in sorted(found, key=lambda node: node.lineno)]


def text_in(node: ast.expr) -> str:
    """A string, or an f-string with its fields left as {name}."""
    if isinstance(node, ast.JoinedStr):
        return "".join(map(text_in, node.values))
    return f"{{{ast.unparse(node.value)}}}" if isinstance(node, ast.FormattedValue) else str(ast.literal_eval(node))
