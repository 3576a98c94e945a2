"""Note which passages were stored, since a server gives back text and deletes by id."""

import hashlib
import json
import threading
from collections import defaultdict
from pathlib import Path


class StoredPassages:
    """The ids of each user's passages, by their session and by their text.

    It is a file, so that it outlives a kill as the server's data does. It holds a hash in place of each text, so that
    nothing which the server has forgotten stays on disk because of it.
    """

    def __init__(self, file: Path) -> None:
        self._file, self._lock = file, threading.Lock()
        self._of_session: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        self._of_text: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        self.users: set[str] = set()
        for line in file.read_text().split("\n")[:-1] if file.exists() else ():
            self._note(*json.loads(line))

    def add(self, user: str, session_id: str, passage_id: str, text: str) -> None:
        row = (user, session_id, passage_id, _hash(text))
        with self._lock, self._file.open("a") as file:
            file.write(json.dumps(row) + "\n")
            self._note(*row)

    def of_session(self, user: str, session_id: str) -> list[str]:
        return list(self._of_session[user, session_id])

    def of_text(self, user: str, text: str) -> list[str]:
        return list(self._of_text[user, _hash(text)])

    def _note(self, user: str, session_id: str, passage_id: str, text_hash: str) -> None:
        self.users.add(user)
        self._of_session[user, session_id][passage_id] = self._of_text[user, text_hash][passage_id] = None


def _hash(text: str) -> str:
    return hashlib.sha256(text.strip().encode(errors="replace")).hexdigest()[:32]
