"""Invent the facts for one history: what is said, by whom, and what is asked about it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from benchseal.base.invented.values import Inventor, ValueKind
from benchseal.base.invented.wording import Kind, Wording
from benchseal.benchmarks.planted.reading import ABSENT, JOINED, REWORDED, UPDATED, Category

USER = "user"
_UPDATED_LOOK_ALIKES = 3  # one in so many
_OWNED = re.compile(r"\b(?:my|our)(?=((?: [\w-]+){1,4}))")


class Said(NamedTuple):
    """A sentence, and the value that it brings in."""

    text: str
    value: str
    kind: ValueKind


@dataclass(frozen=True)
class Fact:
    """Sentences of one speaker that go into different sessions, in this order. The last one holds the answer."""

    speaker: str
    said: tuple[Said, ...]
    category: Category | None = None  # None for a look-alike that nobody asks about
    question: str = ""
    asks_for: ValueKind = "name"


class FactMaker:
    """Each thing is used once, and none that the real history says a speaker has."""

    def __init__(self, wording: Wording, random: Random, history: str, speakers: Sequence[str], sessions: int) -> None:
        self._random, self._speakers, self._sessions = random, speakers, sessions
        self._inventor = Inventor(random, avoid=history)
        lowered = history.casefold()
        owned = "|".join(dict.fromkeys(_OWNED.findall(lowered)))
        self._kinds = random.sample(wording.kinds, len(wording.kinds))
        self._unused = [
            sorted(
                (thing for thing in random.sample(list(kind.things), len(kind.things)) if f" {thing}" not in owned),
                key=lambda thing: thing not in lowered,  # they are taken from the end
            )
            for kind in self._kinds
        ]
        self._look_alikes: dict[int, Fact] = {}  # one of each kind that is asked about, so every answer has a rival

    def facts(self, categories: Sequence[Category]) -> Iterator[Fact]:
        """A question for each category, as far as the things last, and then look-alikes. The kinds take turns."""
        made = {}
        for number, category in sorted(enumerate(categories), key=lambda pair: pair[1] != JOINED):
            turns = ((number + step) % len(self._kinds) for step in range(len(self._kinds)))
            if (at := next((at for at in turns if self._suits(at, category)), None)) is not None:
                made[number] = list(self._asked(at, category))
        yield from (fact for number in sorted(made) for fact in made[number])
        yield from self._look_alikes.values()
        spare = [at for at in self._look_alikes for _ in self._unused[at]]
        for number, at in enumerate(self._random.sample(spare, min(len(spare), len(made) // 3))):
            is_updated = self._sessions > 1 and number % _UPDATED_LOOK_ALIKES == 0
            yield Fact(self._speaker(), self._versions(self._kinds[at], self._unused[at].pop(), 1 + is_updated))

    def _suits(self, at: int, category: Category) -> bool:
        needed = 1 + (category == JOINED) + (at not in self._look_alikes)
        return len(self._unused[at]) >= needed and (category != JOINED or bool(self._kinds[at].links))

    def _asked(self, at: int, category: Category) -> Iterator[Fact]:
        kind, unused = self._kinds[at], self._unused[at]
        thing = unused.pop()
        if at not in self._look_alikes:
            self._look_alikes[at] = Fact(self._speaker(), self._versions(kind, unused.pop(), 1))
        speaker = self._look_alikes[at].speaker if category == ABSENT else self._speaker()
        questions, asks_for = (kind.things[thing],) if category == REWORDED else kind.questions, kind.value
        if category == JOINED:
            link = self._random.choice(kind.links)
            questions, asks_for = link.questions, link.value
            said, decoy = (
                (first, self._said(link.statements, link.value, name=first.value))
                for (first,) in (self._versions(kind, thing, 1), self._versions(kind, unused.pop(), 1))
            )
            yield Fact(speaker, decoy)
            sentences: tuple[Said, ...] = said
        else:
            versions = self._random.randint(2, min(3, self._sessions)) if category == UPDATED else 1
            sentences = () if category == ABSENT else self._versions(kind, thing, versions)
        whose = "my" if speaker == USER else f"{speaker}'s"
        question = self._random.choice(questions).format(whose=whose, thing=thing)
        yield Fact(speaker, sentences, category, question, asks_for)

    def _versions(self, kind: Kind, thing: str, number: int) -> tuple[Said, ...]:
        wordings = [kind.statements, *[kind.updates] * (number - 1)]
        return tuple(self._said(sentences, kind.value, thing=thing) for sentences in wordings)

    def _said(self, sentences: Sequence[str], kind: ValueKind, **about: str) -> Said:
        value = self._inventor.value(kind)
        return Said(self._random.choice(sentences).format(value=value, **about), value, kind)

    def _speaker(self) -> str:
        return self._random.choice(self._speakers)
