"""The kit's lexical search: BM25 with a turn's neighbours, its session, and the speaker and dates that are named."""

from collections import defaultdict

from kit.memory import Hit, Session
from kit.passages import Passages

version = "1"


class Lexical:
    def __init__(self) -> None:
        self.sessions: dict[str, list[Session]] = defaultdict(list)
        self.passages: dict[str, Passages] = defaultdict(Passages)

    def retain(self, session: Session, user: str = "user") -> None:
        self.sessions[user].append(session)
        self.passages[user].add(session)

    def recall(self, question: str, k: int, user: str = "user") -> list[Hit]:
        passages = self.passages[user]
        return passages.best(passages.index.scores(question), k)

    def forget_user(self, user: str) -> None:
        self.sessions.pop(user, None)
        self.passages.pop(user, None)

    def forget_session(self, user: str, session_id: str) -> None:
        """The index cannot take a session out, so it is made again from the others."""
        others = [session for session in self.sessions[user] if session.id != session_id]
        self.forget_user(user)
        for session in others:
            self.retain(session, user)
