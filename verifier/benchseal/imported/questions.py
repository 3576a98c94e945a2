"""Recognise a dataset's questions in text that has been through other people's tools."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache

from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.datasets.dataset import Dataset
from benchseal.imported.categories import Categories

_WORD = re.compile(r"[^\W_]+")
_IN_PROMPT = re.compile(r"(?:question|query|\bq)\s*:\s*([^\n]+)", re.IGNORECASE)
_POSITION = re.compile(r"[-_/:#]+(?:qa?|question)?[-_]?0*([0-9]+)\Z")  # of conv-26-q003 or conv-26/3
_PROMPT_TAIL = 1000
_LONGEST_ID = 200


@dataclass(frozen=True, eq=False)
class Slot:
    """One question of the dataset, which one row can fill."""

    key: AnswerKey
    gold: Gold

    @property
    def id(self) -> str:
        return f"{self.key.sample_id}/{self.gold.index}"


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def plain(text: str) -> str:
    """A text without its letter case, punctuation and spacing."""
    return " ".join(words(text))


class Questions:
    def __init__(self, dataset: Dataset, trust_ids: bool = False) -> None:
        self.trust_ids, self.ids = trust_ids, dict[str, Slot]()
        self.dataset, self.benchmark, self.categories = dataset, dataset.benchmark, Categories(dataset.benchmark)
        openings = (r"\s+".join(suffix.split()[:4]) for suffix in self.benchmark.suffixes)
        self._suffix = re.compile("|".join([*openings, r"\Z"]), re.IGNORECASE)
        self.bare = lru_cache(maxsize=20_000)(self._bare)
        self.slots = [Slot(key, gold) for key in dataset.keys for gold in key.golds]
        self._own_ids = {slot.gold.source_id: slot for slot in self.slots if slot.gold.source_id}

    def by_id(self) -> "Questions | None":
        """The same, but found by the benchmark's own ids and, if they are trusted, by conversation and position."""
        other = copy(self)
        other.ids = {name.casefold(): slot for name, slot in self._own_ids.items()}
        for slot in self.slots if self.trust_ids else ():
            other.ids |= dict.fromkeys([slot.id.casefold(), f"{slot.key.task_id}/{slot.gold.index}".casefold()], slot)
        return other if other.ids else None

    def _bare(self, question: str) -> str:
        """A question in plain form, without what a presentation adds to it."""
        return plain(self._suffix.split(question, maxsplit=1)[0])

    @cached_property
    def _by_text(self) -> dict[str, list[Slot]]:
        by_text = defaultdict(list)
        for slot in self.slots:
            by_text[self.bare(slot.gold.question)].append(slot)
        by_text.pop("", None)
        return by_text

    @cached_property
    def _shortest(self) -> int:
        return min(map(len, self._by_text), default=0)

    def find(self, value: object) -> list[Slot]:
        """The questions that a value is, or that it ends with as a prompt does. One text can be asked twice."""
        if self.ids:
            name = value.strip().casefold() if isinstance(value, str) and len(value) < _LONGEST_ID else ""
            slot = self.ids.get(name) or self.ids.get(_POSITION.sub(r"/\1", name))
            return [slot] if slot else []
        if not isinstance(value, str) or len(value) < self._shortest:
            return []
        tail = value[-_PROMPT_TAIL:]
        if found := self._by_text.get(self.bare(tail)):
            return found
        asked = _IN_PROMPT.findall(tail) if ":" in tail else []
        wordings = (text for line in asked[-1:] for text in (line, line.partition("?")[0]))
        return next(filter(None, map(self._by_text.get, map(self.bare, wordings))), [])

    def of_row(self, question: object, cells: Iterable[object]) -> list[Slot]:
        """The questions that a row can be. An id among its cells outranks any text but that of another question."""
        slots = self.find(question)
        named = (self._own_ids.get(cell) for cell in cells if isinstance(cell, str)) if self._own_ids else ()
        slot = next(filter(None, named), None)
        is_another = slot not in slots and isinstance(question, str) and self.bare(question) in self._by_text
        return [slot] if slot and not is_another else slots
