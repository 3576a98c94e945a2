"""The memory to copy: keep every passage, and recall those that share the most words with the question."""

import re

from kit.memory import Hit, Session


class Example:
    def __init__(self) -> None:
        self.passages: list[Hit] = []

    def retain(self, session: Session) -> None:
        self.passages += session.passages

    def recall(self, question: str, k: int) -> list[Hit]:
        asked = set(re.findall(r"\w+", question.lower()))
        return sorted(self.passages, key=lambda hit: -len(asked & set(re.findall(r"\w+", hit.text.lower()))))[:k]
