"""The kinds of invented fact, and the sentences that state them and ask for them."""

import tomllib
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Annotated

from pydantic import AfterValidator, Field

from benchseal.base.invented.values import ValueKind
from benchseal.model import Value

BUNDLED = Path(__file__).with_name("wording.toml")


def _holding(*names: str) -> AfterValidator:
    """A check that a sentence has these placeholders and no others."""

    def check(sentence: str) -> str:
        found = {(name, form, conversion) for _, name, form, conversion in Formatter().parse(sentence)}
        if found - {(None, None, None)} != {(name, "", None) for name in names}:
            wanted = " and ".join(f"{{{name}}}" for name in names)
            raise ValueError(f"the sentence '{sentence}' must hold {wanted}, and no other placeholder")
        return sentence

    return AfterValidator(check)


Statement = Annotated[str, _holding("thing", "value")]
Question = Annotated[str, _holding("whose", "thing")]


class Link(Value):
    """A second fact, about the value of a first one. Its question is answered only by following both."""

    value: ValueKind
    statements: tuple[Annotated[str, _holding("name", "value")], ...] = Field(min_length=1)
    questions: tuple[Question, ...] = Field(min_length=1)


class Kind(Value):
    """Facts about sibling things, which share their sentences."""

    value: ValueKind
    statements: tuple[Statement, ...] = Field(min_length=1)
    updates: tuple[Statement, ...] = Field(min_length=1)
    questions: tuple[Question, ...] = Field(min_length=1)
    links: tuple[Link, ...] = ()
    # Each thing, with a question that has none of the content words of a statement about it.
    things: dict[str, Annotated[str, _holding("whose")]] = Field(min_length=2)


class Wording(Value):
    """A file of wordings."""

    kinds: tuple[Kind, ...] = Field(min_length=1)


@cache
def bundled_wording() -> Wording:
    return Wording.model_validate(tomllib.loads(BUNDLED.read_text(encoding="utf-8")))
