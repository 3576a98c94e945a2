"""Recalls the whole conversation as one hit, whatever the question and k: what the reader scores with everything."""

from kit.memory import Hit, Session
from kit.task import render_session

version = "1"


class InContext:
    def __init__(self) -> None:
        self.sessions: dict[str, str] = {}

    def retain(self, session: Session) -> None:
        self.sessions[session.id] = render_session(session)

    def recall(self, question: str, k: int) -> list[Hit]:
        return [Hit("\n\n".join(self.sessions.values()), list(self.sessions))]
