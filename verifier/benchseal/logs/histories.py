"""Gather each user's messages on disk, in any order, and give them back as one conversation at a time."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from math import inf
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from benchseal import limits
from benchseal.benchmarks.reading import UNDATED, assistant_chat
from benchseal.errors import UsageError
from benchseal.logs.messages import ASSISTANT, USER, Message
from benchseal.logs.times import DateOrder, Readings, as_date
from benchseal.model import Conversation, Session, Turn

ONLY_USER = "me"

_HOUR, _DAY = 3600, 86400
_BYTES_BESIDE_TEXT = 200  # what each message counts for against the limit, since short ones take memory too


@dataclass
class _Person:
    number: int
    size: int = 0
    is_user: bool = False  # a log may also give the assistant, or a member of staff, an id
    last: tuple[str, Readings] = ("", (None, None))  # the session and the time of their latest row

    def goes_back(self, row: Message) -> bool:
        """Note the next row, and say whether it is earlier than the one before it in its session."""
        (session, time), self.last = self.last, (row.session, row.time)
        is_earlier = [now < before for before, now in zip(time, row.time, strict=True) if before and now]
        return session == row.session and bool(is_earlier) and all(is_earlier)


class _Said(NamedTuple):
    session: str
    listed_in: int
    time: float | None
    role: str
    text: str


class Histories:
    def __init__(self, file: Path, left_out: Counter[str]) -> None:
        self._left_out, self._is_shuffled = left_out, False
        self._people: dict[str | Path, _Person] = {}  # a path stands for the user of a file that names none
        self._database = sqlite3.connect(file)
        self._database.executescript(
            """PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
            CREATE TABLE said (person, session, listed_in, day_first, month_first, role, text);
            CREATE INDEX of_person ON said (person)"""
        )

    def close(self) -> None:
        self._database.close()

    def add(self, messages: Iterable[Message], origin: Path) -> None:
        """Keep the messages of one file."""
        names_users = False

        def rows() -> Iterator[tuple[object, ...]]:
            nonlocal names_users
            for message in messages:
                user, session, listed_in, time, role, text = message
                names_users |= user is not None
                person = self._count(origin if user is None else user, role, len(text) + _BYTES_BESIDE_TEXT)
                self._is_shuffled |= not listed_in and person.goes_back(message)
                yield person.number, session, listed_in, *time, role, text

        self._database.executemany("INSERT INTO said VALUES (?, ?, ?, ?, ?, ?, ?)", rows())
        if names_users and origin in self._people:
            self._people[origin].is_user = False

    def _count(self, name: str | Path, role: str, size: int) -> _Person:
        if (person := self._people.get(name)) is None:
            if len(self._people) >= limits.CHAT_USERS:
                raise UsageError(
                    f"These logs have more than the limit of {limits.CHAT_USERS:,} users. "
                    "Give those of fewer, or name the right field with --user-field."
                )
            person = self._people[name] = _Person(len(self._people))
        person.size += size
        person.is_user |= role == USER and name != ""
        if person.is_user and person.size > limits.USER_HISTORY_BYTES:
            raise _too_long(name)
        return person

    def users(self) -> dict[str, int]:
        """The number of each user, in the order of their names. Call it once, after the last file."""
        self._give_replies_to_users()
        users = {name: person.number for name, person in self._people.items() if person.is_user}
        named = {name: number for name, number in users.items() if isinstance(name, str)}
        for origin in (name for name in users if isinstance(name, Path)):
            name = ONLY_USER if len(users) == 1 else origin.name.partition(".")[0]
            named[f"{name}-{users[origin]}" if name in named else name] = users[origin]
        return dict(sorted(named.items()))

    def _give_replies_to_users(self) -> None:
        """A message that is no user's goes to the only user of its session, and is left out if there is none."""
        others = [(person.number,) for person in self._people.values() if not person.is_user]
        if not others:
            return
        self._database.execute("CREATE TABLE others (person PRIMARY KEY)")
        self._database.executemany("INSERT INTO others VALUES (?)", others)
        self._database.executescript(
            """CREATE INDEX of_session ON said (session, person);
            CREATE TABLE owners (session PRIMARY KEY, person);
            INSERT INTO owners SELECT session, min(person) FROM said WHERE session != '' AND person NOT IN others
                GROUP BY session HAVING min(person) = max(person);
            UPDATE said SET person = (SELECT person FROM owners WHERE owners.session = said.session)
                WHERE person IN others"""
        )
        (unowned,) = self._database.execute("SELECT count(*) FROM said WHERE person IS NULL").fetchone()
        self._left_out["no-user"] += unowned

    def conversation(self, name: str, number: int, order: DateOrder | None) -> Conversation:
        time = "month_first" if order == "month-first" else "day_first"
        query = f"SELECT session, listed_in, {time}, role, text FROM said WHERE person = ? ORDER BY rowid"
        by_session: dict[tuple[str, int], list[_Said]] = defaultdict(list)
        size = 0
        for said in map(_Said._make, self._database.execute(query, (number,))):
            by_session[said.session, 0 if said.session else said.listed_in].append(said)
            if (size := size + len(said.text) + _BYTES_BESIDE_TEXT) > limits.USER_HISTORY_BYTES:
                raise _too_long(name)
        sessions = sorted((session for own in by_session.values() for session in self._sessions(own)), key=_start)
        return assistant_chat([_session(number, said) for number, said in enumerate(sessions, 1)])

    def _sessions(self, messages: list[_Said]) -> Iterator[list[_Said]]:
        """Put the messages of one conversation, or of none, in order, and part them at long pauses."""
        first = messages[0]
        if first.listed_in:
            messages = self._without_repeats(messages)
        else:
            # Rows with the same time keep their order if the log has one, and else a reply follows its question.
            messages.sort(key=lambda said: (said.time or 0, self._is_shuffled and said.role == ASSISTANT))
        pause = _DAY if first.session or first.listed_in else _HOUR
        session: list[_Said] = []
        latest = inf
        for said in messages:
            if said.time is not None:
                if said.time - latest > pause:
                    yield session
                    session = []
                latest = said.time if latest == inf else max(latest, said.time)
            session.append(said)
        yield session

    def _without_repeats(self, messages: list[_Said]) -> list[_Said]:
        """A log of requests, or a second export, lists a conversation again with all that came before."""
        kept: list[_Said] = []
        for part in sorted((list(part) for _, part in groupby(messages, attrgetter("listed_in"))), key=_start):
            shared = min(len(kept), len(part))
            if all((a.role, a.text) == (b.role, b.text) for a, b in zip(kept, part, strict=False)):
                self._left_out["repeated"] += shared
                part = part[shared:]
            kept += part
        return kept


def _start(session: list[_Said]) -> float:
    return next((said.time for said in session if said.time is not None), inf)


def _session(number: int, messages: list[_Said]) -> Session:
    turns = tuple(Turn(f"D{number}:{n}", said.role, said.text, None) for n, said in enumerate(messages, 1))
    return Session(f"D{number}", UNDATED if (start := _start(messages)) == inf else as_date(start), turns)


def _too_long(name: str | Path) -> UsageError:
    return UsageError(
        f"The history of {name} is longer than the limit of {limits.in_words(limits.USER_HISTORY_BYTES)}. "
        "Give a part of it or, if it is that of many users, name their field with --user-field."
    )
