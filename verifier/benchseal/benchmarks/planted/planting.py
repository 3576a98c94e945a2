"""Put invented facts among the real turns of a history, so that they do not stand out.

The real turns stay as they are. A fact comes as an exchange, so that the speakers still take turns, at a place drawn
from all where its speaker speaks. Sentences of the same speaker fill it up to a length drawn from their real turns.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from random import Random

from benchseal.base.config import parse_toml
from benchseal.base.invented.wording import Wording, bundled_wording
from benchseal.base.textfiles import read_text
from benchseal.benchmarks.keys import Gold
from benchseal.benchmarks.planted.facts import USER, Fact, FactMaker, Said
from benchseal.benchmarks.planted.reading import ABSENT, CATEGORIES, JOINED, UPDATED
from benchseal.errors import UsageError
from benchseal.model import Conversation, Session, Turn

DEFAULT_COUNT = 20

_MACHINES = ("assistant", "system", "tool")
_SENTENCE = re.compile(r"(?<=[.!?])\s+|\n+")
_MOST_SENTENCES_TRIED = 50

_Place = tuple[int, int]  # of a session, and of the real turn in it that follows


class Planter:
    """The same version, count, seed, wording, name and history always give the same result."""

    version = 1

    def __init__(self, count: int = DEFAULT_COUNT, seed: int = 0, wording: Path | None = None) -> None:
        self._count, self._seed = count, seed
        self._wording = parse_toml(read_text(wording), str(wording), Wording) if wording else bundled_wording()
        # One thing of each kind is a look-alike, and of five questions the joined one takes two things.
        most = sum(len(kind.things) - 1 for kind in self._wording.kinds) * 5 // 6
        if not 1 <= count <= max(most, 1):
            raise UsageError(
                f"--plant is {count:,}, and the wording has things for 1 to {max(most, 1):,} questions for each user. "
                "Plant fewer, or give a --wording file with more things."
            )

    def plant(self, name: str, conversation: Conversation) -> tuple[Conversation, tuple[Gold, ...]]:
        """The history with the facts in it, and their questions.

        There are fewer than asked for if the history has one session, as `updated` and `joined` need two, or if it
        speaks of many of the things itself. There are none if no person speaks in it.
        """
        random = Random(f"{self.version} {self._seed} {name}")
        places = _places(conversation)
        if not places:
            return conversation, ()
        sessions = min(map(len, places.values()))
        wanted = [c for c in islice(cycle(CATEGORIES), self._count) if sessions > 1 or c not in (UPDATED, JOINED)]
        history = "\n".join(f"{turn.text}\n{turn.caption or ''}" for turn in conversation.turns)
        facts = list(FactMaker(self._wording, random, history, list(places), sessions).facts(wanted))
        planted: dict[_Place, list[tuple[str, Said]]] = defaultdict(list)
        for fact in random.sample(facts, len(facts)):
            for place, said in zip(_draw(random, places[fact.speaker], len(fact.said)), fact.said, strict=True):
                planted[place].append((fact.speaker, said))
        conversation, turn_of = _with_turns(conversation, planted, _Filler(random, conversation))
        asked = (fact for fact in facts if fact.category)
        return conversation, tuple(_gold(index, fact, facts, turn_of) for index, fact in enumerate(asked))


def _places(conversation: Conversation) -> dict[str, dict[int, list[int]]]:
    """By person and session: the positions of their turns. Someone who is in one session of many is passed over."""
    places: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, session in enumerate(conversation.sessions):
        for position, turn in enumerate(session.turns):
            if turn.speaker not in _MACHINES:
                places[turn.speaker][number].append(position)
    if USER in places:
        return {USER: places[USER]}
    return {speaker: own for speaker, own in places.items() if len(own) > 1} or dict(places)


def _draw(random: Random, positions: Mapping[int, Sequence[int]], number: int) -> list[_Place]:
    """Places in as many different sessions, in order. A long session is drawn more often."""
    left, drawn = dict(positions), []
    for _ in range(number):
        (session,) = random.choices(list(left), [len(own) for own in left.values()])
        drawn.append((session, random.choice(left.pop(session))))
    return sorted(drawn)


class _Filler:
    """Makes turns as long as a speaker's real ones, from that speaker's own sentences."""

    def __init__(self, random: Random, conversation: Conversation) -> None:
        self._random = random
        self._texts: dict[str, list[str]] = defaultdict(list)
        for turn in conversation.turns:
            self._texts[turn.speaker].append(turn.text)

    def text(self, speaker: str, sentence: str | None = None) -> str:
        random, texts = self._random, self._texts[speaker]
        sentences = [sentence or self._sentence(texts)]
        lacking = len(random.choice(texts)) - len(sentences[0])
        for _ in range(_MOST_SENTENCES_TRIED):
            if lacking <= 0:
                break
            if len(more := self._sentence(texts)) >= 2 * lacking:
                break
            if more and more not in sentences:
                sentences.insert(random.randint(0, len(sentences)), more if more[-1] in ".!?" else f"{more}.")
                lacking -= len(more) + 1
        return " ".join(sentences)

    def _sentence(self, texts: Sequence[str]) -> str:
        return self._random.choice(_SENTENCE.split(self._random.choice(texts).strip()))


def _with_turns(
    conversation: Conversation, planted: Mapping[_Place, Sequence[tuple[str, Said]]], filler: _Filler
) -> tuple[Conversation, dict[Said, str]]:
    """The history with all its turns numbered anew, and the id of each planted sentence's turn."""
    sessions, turn_of = [], {}
    for number, session in enumerate(conversation.sessions):
        turns: list[Turn] = []
        for position, real in enumerate(session.turns):
            for speaker, said in planted.get((number, position), ()):
                turn_of[said] = f"{session.id}:{len(turns) + 1}"
                turns.append(Turn("", speaker, filler.text(speaker, said.text), None))
                if other := _who_replies(session, position):
                    turns.append(Turn("", other, filler.text(other), None))
            turns.append(real)
        numbered = tuple(replace(turn, id=f"{session.id}:{n}") for n, turn in enumerate(turns, 1))
        sessions.append(replace(session, turns=numbered))
    return replace(conversation, sessions=tuple(sessions)), turn_of


def _who_replies(session: Session, position: int) -> str | None:
    speakers = (turn.speaker for turn in (*session.turns[position:], *session.turns[:position]))
    return next((speaker for speaker in speakers if speaker != session.turns[position].speaker), None)


def _gold(index: int, fact: Fact, facts: Sequence[Fact], turn_of: Mapping[Said, str]) -> Gold:
    evidence = tuple(turn_of[said] for said in (fact.said if fact.category == JOINED else fact.said[-1:]))
    others = (said for other in facts if other is not fact for said in other.said)
    return Gold(
        index=index,
        question=fact.question,
        category=str(fact.category),
        answer=fact.said[-1].value if fact.said else "",
        answerable=fact.category != ABSENT,
        cited=evidence,
        evidence=evidence,
        rivals=tuple(sorted(said.value for said in others if said.kind == fact.asks_for)),
        outdated=tuple(said.value for said in fact.said[:-1]) if fact.category == UPDATED else (),
    )
