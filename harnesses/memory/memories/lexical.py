"""The kit's lexical search: BM25 with a turn's neighbours, its session, and the speaker and dates that are named."""

from kit.memory import Hit, Session
from kit.passages import Passages

version = "1"


class Lexical:
    def __init__(self) -> None:
        self.passages = Passages()

    def retain(self, session: Session) -> None:
        self.passages.add(session)

    def recall(self, question: str, k: int) -> list[Hit]:
        return self.passages.best(self.passages.index.scores(question), k)
