"""Remembers nothing: what the reader scores by itself."""

from kit.memory import Hit, Session

version = "1"


class NoMemory:
    def retain(self, session: Session) -> None:
        pass

    def recall(self, question: str, k: int) -> list[Hit]:
        return []
