"""Passages in SQLite's full-text index. It keeps every guarantee, so copy it for a memory that has real users."""

import json
import re
import sqlite3
import threading

from kit.memory import Hit, Session
from kit.task import state_folder

version = "1"
concurrent = True  # the lock lets several threads call at once

TABLE = "passages USING fts5(text, ids UNINDEXED, user UNINDEXED, session UNINDEXED, tokenize = porter)"


class Sqlite:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.db = sqlite3.connect(state_folder() / "memory.db", check_same_thread=False)
        self.db.execute("PRAGMA secure_delete = ON")  # or deleted text stays in the file's free pages
        self.db.execute(f"CREATE VIRTUAL TABLE IF NOT EXISTS {TABLE}")

    def retain(self, session: Session, user: str = "user") -> None:
        rows = [(passage.text, json.dumps(passage.ids), user, session.id) for passage in session.passages]
        with self.lock, self.db:  # commits, so that a write which has returned outlives the process
            self.db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?)", rows)

    def recall(self, question: str, k: int, user: str = "user") -> list[Hit]:
        # In quotes, a word is never an operator. The user is compared with =, which knows no wildcards.
        any_word = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question)) or '""'
        search = "SELECT text, ids FROM passages WHERE passages MATCH ? AND user = ? ORDER BY rank, rowid DESC LIMIT ?"
        with self.lock:
            return [Hit(text, json.loads(ids)) for text, ids in self.db.execute(search, (any_word, user, k))]

    def forget_user(self, user: str) -> None:
        self._erase("DELETE FROM passages WHERE user = ?", user)

    def forget_session(self, user: str, session_id: str) -> None:
        self._erase("DELETE FROM passages WHERE user = ? AND session = ?", user, session_id)

    def close(self) -> None:
        self.db.close()

    def _erase(self, statement: str, *values: str) -> None:
        with self.lock, self.db:
            self.db.execute(statement, values)
            self.db.execute("INSERT INTO passages (passages) VALUES ('rebuild')")  # or the index keeps the words
