"""A memory's passages behind the lexical index, whether they are turns or whole sessions."""

from collections.abc import Sequence

from kit.memory import Hit, Session
from kit.search import Index


class Passages:
    def __init__(self) -> None:
        self.index = Index()
        self._hits: dict[str, Hit] = {}  # by the id of a turn or a session

    def add(self, session: Session) -> None:
        self.index.add(session)
        self._hits.update({source: hit for hit in session.passages for source in hit.ids})

    def best(self, scores: Sequence[float], k: int) -> list[Hit]:
        """The best k by a score for each turn of the index. A session counts as its best turn."""
        sources: dict[str, None] = {}
        for position in sorted(range(len(scores)), key=scores.__getitem__, reverse=True):
            if len(sources) == k:
                break
            turn, session = self.index.turns[position]
            sources[turn.id if turn.id in self._hits else session.id] = None
        return [self._hits[source] for source in sources]
