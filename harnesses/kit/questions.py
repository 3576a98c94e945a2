"""What a question asks for, as far as its wording shows."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto

from kit import dates
from kit.words import names_in, subject_of, terms


class Kind(Enum):
    DATE = auto()
    COUNT = auto()
    DURATION = auto()
    FREQUENCY = auto()
    YES_OR_NO = auto()
    NAME = auto()
    PHRASE = auto()


_WORDINGS = {
    Kind.COUNT: re.compile(r"\bhow many\b"),
    Kind.DURATION: re.compile(r"\bhow long\b"),
    Kind.FREQUENCY: re.compile(r"\bhow often\b"),
    Kind.YES_OR_NO: re.compile(r"^(?:did|does|do|is|are|was|were|has|have|would|will|can)\b"),
    Kind.NAME: re.compile(
        r"^(?:who|where|which)\b|\bname[sd]?\b|\bcalled\b"
        r"|\b(?:what|which) (?:\w+ )?(?:cit[yi]|countr|state|place|book|movie|game|band|song|series)"
    ),
}


@dataclass(frozen=True)
class Asked:
    kind: Kind
    terms: frozenset[str]  # without dates and the speakers' names
    names: frozenset[str]  # the terms that are the speakers' names
    subject: str | None  # the speaker whom it is about, if it names just one
    dated: bool

    @classmethod
    def parse(cls, question: str, speakers: Collection[str]) -> "Asked":
        names = frozenset(terms(" ".join([*speakers, *names_in(question, speakers)])))
        content = frozenset(terms(dates.without_periods(question))) - names
        return cls(_kind(question), content, names, subject_of(question, speakers), bool(dates.periods(question)))


def _kind(question: str) -> Kind:
    if dates.asks_when(question):
        return Kind.DATE
    return next((kind for kind, wording in _WORDINGS.items() if wording.search(question.lower())), Kind.PHRASE)
