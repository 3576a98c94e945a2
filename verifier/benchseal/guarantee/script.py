"""The steps that scenarios are written in: invent facts, write them, and ask for them."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from random import Random

from benchseal.base.concurrency import all_of
from benchseal.base.invented.values import Inventor, ValueKind
from benchseal.base.invented.wording import bundled_wording
from benchseal.guarantee.checks.evidence import NOTHING_RECALLED
from benchseal.guarantee.history import Fact
from benchseal.guarantee.recorded import CutShortError, NewSession, RecordedMemory

_WHOSE = ("", "aunt's ", "neighbour's ", "grandfather's ")
_FIRST_DAY = date(2024, 1, 8)
_PAUSES = (0.2, 0.8, 2.0)  # before a missing fact is asked for again, as an index may lag


@dataclass(frozen=True)
class Subject:
    cue: str
    kind: ValueKind


class Script:
    """Drives one memory through one scenario. The seed fixes every fact."""

    def __init__(self, memory: RecordedMemory, seed: int) -> None:
        self.memory = memory
        random = Random(f"{seed} {memory.scenario}")
        self._inventor = Inventor(random)
        self._subjects = [subject for whose in _WHOSE for subject in _shuffled(whose, random)]
        self._prefix = f"{memory.scope}-" if memory.abilities.remote else ""
        self._sessions = Counter[str]()
        self._days = 0

    def user(self, name: str) -> str:
        return self._prefix + name

    def users(self, *names: str) -> list[str]:
        """Only the first, for a memory that knows no users."""
        return [self.user(name) for name in (names if self.memory.abilities.users else names[:1])]

    def subjects(self, number: int) -> list[Subject]:
        """Subjects that this scenario has not used yet."""
        taken, self._subjects = self._subjects[:number], self._subjects[number:]
        return taken

    def session(self, user: str, subjects: Iterable[Subject], number: int | None = None) -> NewSession:
        """A user's next session, with a new value for each subject. Every user's sessions have the same ids."""
        facts = [Fact(cue=subject.cue, value=self._inventor.value(subject.kind)) for subject in subjects]
        return self.session_of(user, facts, number)

    def session_of(self, user: str, facts: Sequence[Fact], number: int | None = None) -> NewSession:
        self._sessions[user] += 1
        self._days += 1
        day = _FIRST_DAY + timedelta(self._days)
        session_id = f"{self._prefix}session-{number or self._sessions[user]}"
        return NewSession(user, session_id, f"10:30 am on {day.day} {day:%B}, {day.year}", tuple(facts))

    async def write(self, *sessions: NewSession, may_fail: bool = False) -> None:
        """Store the sessions in turn, and wait until they are acknowledged."""
        for session in sessions:
            await self.memory.retain(session, may_fail=may_fail)
        await self.settle((session.user for session in sessions), may_fail=may_fail)

    async def write_at_once(self, *sessions: NewSession) -> None:
        await all_of(*(self.memory.retain(session, may_fail=True, simultaneous=True) for session in sessions))
        await self.settle((session.user for session in sessions), may_fail=True)

    async def settle(self, users: Iterable[str], *, may_fail: bool) -> None:
        for user in dict.fromkeys(users):
            await self.memory.wait_ready(user, may_fail=may_fail)

    async def ask(self, user: str, facts: Iterable[Fact]) -> None:
        for cue in dict.fromkeys(fact.cue for fact in facts):
            await self.memory.recall(user, cue)

    async def missing(self, *sessions: NewSession, patiently: bool = True) -> list[tuple[str, Fact]]:
        """Have each user ask for their facts. Returns those that did not come, each with its user."""
        wanted = [(session.user, fact) for session in sessions for fact in session.facts]
        for pause in (0, *_PAUSES) if patiently else (0,):
            if wanted:
                await asyncio.sleep(pause)
            wanted = [(user, f) for user, f in wanted if f.value not in await self.memory.recall(user, f.cue)]
        return wanted

    async def prove(self, *sessions: NewSession) -> list[NewSession]:
        """Returns the sessions with only the facts that are recalled. With none, no check could fail."""
        missing = await self.missing(*sessions)
        kept = [each.with_only(fact for fact in each.facts if (each.user, fact) not in missing) for each in sessions]
        if not any(session.facts for session in kept):
            raise CutShortError(self.memory.recall_failure or NOTHING_RECALLED)
        return kept

    async def write_again(self, missing: Sequence[tuple[str, Fact]]) -> None:
        """Shows whether the memory would have kept these facts. The sessions are new, so none is skipped as known."""
        sessions = [self.session_of(user, [fact]) for user, fact in missing]
        await self.write(*sessions, may_fail=True)
        await self.missing(*sessions)

    async def restart(self, *, scan: bool = False) -> None:
        await self.memory.stop()
        if scan:
            await self.memory.scan()
        await self.memory.start()


def _shuffled(whose: str, random: Random) -> list[Subject]:
    """Numbers are left out, since a timestamp or an id in the state could hold the same digits."""
    subjects = [
        Subject(kind.statements[0].removesuffix(" {value}.").format(thing=whose + thing), kind.value)
        for kind in bundled_wording().kinds
        if kind.value != "number"
        for thing in kind.things
    ]
    random.shuffle(subjects)
    return subjects
