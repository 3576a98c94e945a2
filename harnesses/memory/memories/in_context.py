"""Recalls the whole conversation as one hit, whatever the question and k: what the reader scores with everything."""

from kit.memory import Hit, Session
from kit.task import render_session

version = "1"


class InContext:
    def __init__(self) -> None:
        self.sessions: dict[str, list[Session]] = {}

    def retain(self, session: Session, user: str = "user") -> None:
        self.sessions.setdefault(user, []).append(session)

    def recall(self, question: str, k: int, user: str = "user") -> list[Hit]:
        sessions = self.sessions.get(user, [])
        return [Hit("\n\n".join(map(render_session, sessions)), [session.id for session in sessions])]

    def forget_user(self, user: str) -> None:
        self.sessions.pop(user, None)

    def forget_session(self, user: str, session_id: str) -> None:
        self.sessions[user] = [session for session in self.sessions.get(user, []) if session.id != session_id]
