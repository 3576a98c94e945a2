"""The memory to copy: keep the sessions, and recall the passages that share the most words with the question."""

import re

from kit.memory import Hit, Session


class Example:
    def __init__(self) -> None:
        self.sessions: dict[str, list[Session]] = {}

    def retain(self, session: Session, user: str = "user") -> None:
        self.sessions.setdefault(user, []).append(session)

    def recall(self, question: str, k: int, user: str = "user") -> list[Hit]:
        asked = words(question)
        passages = [passage for session in self.sessions.get(user, []) for passage in session.passages]
        return sorted(passages, key=lambda passage: -len(asked & words(passage.text)))[:k]

    def forget_user(self, user: str) -> None:
        self.sessions.pop(user, None)

    def forget_session(self, user: str, session_id: str) -> None:
        self.sessions[user] = [session for session in self.sessions.get(user, []) if session.id != session_id]


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
