"""All that the rest of benchseal may ask of a benchmark. The defaults suit one that is asked plainly and judged."""

import hashlib
import inspect
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, ClassVar, NamedTuple

from benchseal.benchmarks.f1 import f1, tokens
from benchseal.benchmarks.forms import Form
from benchseal.benchmarks.keys import AnswerKey, Gold, WrongGold
from benchseal.benchmarks.reading import Files, Remarks
from benchseal.benchmarks.refusals import REFUSAL, declines, is_plain_refusal
from benchseal.errors import unknown
from benchseal.model import Question, Turn

ANSWERABLE = "answerable"
UNKNOWN = "unknown"  # the presentation of other people's answers

Control = Callable[[Sequence[Question]], dict[int, str]]
"""Answers that are made from the questions alone."""

PublishedPrompts = Mapping[str, Callable[[], dict[str, Form]]]
"""By their name in --judge-prompt. Each is downloaded when it is called, and gives a form for each kind of case."""


@dataclass(frozen=True)
class Mark:
    score: float
    declined: bool = False
    rule: str = "the benchmark's own rule"
    stale: bool = False  # the answer is a value that was later replaced


@dataclass(frozen=True)
class Case:
    """One thing to ask a judge about an answer. With no gold, it is whether the answer declines."""

    question: str
    gold: str | None
    answer: str
    kind: str = ""  # which of the benchmark's own prompts it calls for

    @cached_property
    def digest(self) -> str:
        """Stored verdicts are found by this, so a field that is empty is left out."""
        parts = [self.question, self.gold, self.answer, *filter(None, [self.kind])]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:20]


class Marking(NamedTuple):
    """What a benchmark calls its score by rule."""

    name: str  # of one answer's mark
    meaning: str  # a phrase that follows "The score is"
    title: str = ""  # of the mean over all questions, where the name will not do

    @property
    def id(self) -> str:
        """What --on calls it."""
        return "-".join(self.name.lower().split())


F1 = Marking(
    "F1",
    "F1, the overlap in words between an answer and its gold (where there is no answer, declining scores 1)",
    "question-micro mean",
)
_UNNAMED = Marking("score", "the benchmark's own mark for an answer")


class Scored(NamedTuple):
    """What the benchmark's rule, or a judge, made of one answer."""

    gold: Gold
    answer: str
    score: float
    parts: Sequence[float] = ()  # the score of each case; none where a rule decided


class Benchmark(ABC):
    """The rules for reading, asking and marking. A bundled one is `BENCHMARK` in a folder that has its name."""

    categories: ClassVar[tuple[str, ...]] = ()
    presentations: ClassVar[Mapping[str, str]] = {"open": "puts all questions alike"}  # the first is the default
    is_judged: ClassVar[bool] = True  # a judge gives the score, and not `mark`
    marking: ClassVar[Marking] = F1
    controls: ClassVar[Mapping[str, Control]] = {}  # beside noop, refuse and oracle
    published_prompts: ClassVar[PublishedPrompts] = {}
    default_prompt: ClassVar[str] = "strict"
    wants_a_phrase: ClassVar[bool] = False  # its instruction asks for a short phrase
    is_one_file: ClassVar[bool] = True  # or else a folder, with files for each task
    is_numbered: ClassVar[bool] = False  # people also know a category by its position, from 1
    suffixes: ClassVar[tuple[str, ...]] = ()  # how the words begin that a presentation adds to a question

    signs_in_results: ClassVar[str] = ""  # a pattern that only results on this benchmark hold
    overriding_score: ClassVar[str | None] = None  # a field of the authors' results that counts in place of the verdict

    unanswerable_category: ClassVar[str | None] = None  # one that has no answerable question
    list_categories: ClassVar[tuple[str, ...]] = ()  # the gold is a list, marked item by item
    date_categories: ClassVar[tuple[str, ...]] = ()  # the gold is mostly a date
    rubric_categories: ClassVar[tuple[str, ...]] = ()  # the gold describes a good answer, and is none itself
    fact_categories: ClassVar[tuple[str, ...]]  # the gold cannot be known without its evidence

    def __init_subclass__(cls) -> None:
        """A benchmark that marks in its own way is scored by that, and not under the name of F1, unless it says so."""
        defaults: dict[str, object] = {}
        if "mark" in vars(cls):
            defaults |= {"is_judged": False, "marking": _UNNAMED if cls.marking is F1 else cls.marking}
        if "categories" in vars(cls):
            defaults["fact_categories"] = cls.categories
        for name in defaults.keys() - vars(cls).keys():
            setattr(cls, name, defaults[name])

    @property
    def folder(self) -> Path:
        return Path(inspect.getfile(type(self))).parent

    @cached_property
    def name(self) -> str:
        return self.folder.name

    def label(self, group: str) -> str:
        """A category, or ANSWERABLE, as a table shows it."""
        return group

    # Reading

    @abstractmethod
    def read(self, files: Files, remarks: Remarks) -> Iterator[AnswerKey]:
        """One key at a time, so that only one conversation is in memory."""

    def note_quirks(self, key: AnswerKey, remarks: Remarks) -> None:  # noqa: B027
        """What lint should say about a task, beyond what reading it did."""

    def wrong_golds(self, audit: Any, keys: Sequence[AnswerKey]) -> dict[tuple[str, int], WrongGold]:
        """By task id and question index, from the document of a dataset's public audit."""
        return {}

    # Asking

    def presentation(self, name: str | None) -> str:
        if name is not None and name not in self.presentations:
            raise unknown(f"presentation of {self.name}", name, self.presentations)
        return name or next(iter(self.presentations))

    @property
    def harbor_presentation(self) -> str:
        """That of the Harbor protocol, where the benchmark has one, and else the default."""
        return "harbor" if "harbor" in self.presentations else self.presentation(None)

    def instruction(self, presentation: str) -> str:
        own = self.folder / f"instruction-{presentation}.md"
        return (own if own.exists() else Path(__file__).with_name("instruction-open.md")).read_text(encoding="utf-8")

    def wording(self, key: AnswerKey, gold: Gold, presentation: str) -> str:
        return gold.question

    def keeps_order(self, presentation: str) -> bool:
        """A question's position tends to give its category away, so most presentations shuffle."""
        return False

    # Marking

    def right_answer(self, gold: Gold) -> str:
        """What the oracle control answers, and what F1 is measured against."""
        return gold.answer if gold.answerable else REFUSAL

    def mark(self, key: AnswerKey, gold: Gold, answer: str, presentation: str) -> Mark:
        """The score by rule, with no model."""
        declined = declines(answer)
        if not gold.answerable:
            return Mark(float(declined), declined, "1 for declining, else 0")
        return Mark(f1(answer, self.right_answer(gold)), declined, "token F1")

    def explain(self, key: AnswerKey, gold: Gold, answer: str, presentation: str) -> str:
        """How the mark came about."""
        mark = self.mark(key, gold, answer, presentation)
        if self.marking is not F1:
            return f"{mark.rule}."
        if not gold.answerable:
            return f"{mark.rule}. The answer {'declines' if mark.declined else 'does not decline'}."
        given, wanted = tokens(answer), tokens(self.right_answer(gold))
        shared = " ".join((given & wanted).elements()) or "none"
        return f"{mark.rule}. Tokens in the answer: {given.total()}; in the gold: {wanted.total()}; in both: {shared}."

    def cases(self, key: AnswerKey, gold: Gold, answer: str, presentation: str) -> Sequence[Case] | Mark:
        """What to ask a judge about an answer that is not empty or, where there is nothing to weigh, its mark."""
        if gold.answerable:
            return [Case(gold.question, gold.answer, answer)]
        if is_plain_refusal(answer):
            return Mark(1.0, True, "a plain refusal")
        return [Case(self.wording(key, gold, presentation), None, answer)]

    def combine(self, gold: Gold, answer: str, scores: Sequence[float]) -> float:
        """An answer's score, from a judge's score for each of its cases."""
        return fmean(scores)

    def point(self, gold: Gold, case: Case) -> str:
        """What one of an answer's several cases is about, for people to read."""
        return (case.gold or "") if gold.rubric else ""

    def working(self, gold: Gold, answer: str, scores: Sequence[float]) -> str:
        """How `combine` came to its score, where that is not the mean."""
        return ""

    def own_forms(self, rigour: str | None) -> dict[str, Form]:
        """Our words for the kinds of case that need others. `rigour` is strict, lenient, or None for a user's file."""
        return {}

    def judge_text(self, name: str) -> str:
        return (self.folder / f"judge-{name}.txt").read_text(encoding="utf-8")

    def accuracy_counts(self, answerable: bool) -> bool:
        """Whether such a question is part of a judge's accuracy."""
        return answerable or self.is_judged

    def figures(self, answers: Sequence[Scored]) -> dict[str, list[float]]:
        """What is reported beside the score, each figure as the values that it is the mean of."""
        return {}

    def is_official_evidence(self, turn: Turn) -> bool:
        """Whether the authors' own measure of retrieval counts this evidence turn. Most have no such measure."""
        return False

    @property
    def sources(self) -> list[Path]:
        """The code that reads its data and marks an answer. A module that is in no package stands alone."""
        is_package = (self.folder / "__init__.py").exists()
        own = sorted(self.folder.glob("*.py")) if is_package else [Path(inspect.getfile(type(self)))]
        return [*sorted(Path(__file__).parent.glob("*.py")), *own]

    @cached_property
    def scorer_sha256(self) -> str:
        return hashlib.sha256(b"".join(path.read_bytes().replace(b"\r\n", b"\n") for path in self.sources)).hexdigest()
