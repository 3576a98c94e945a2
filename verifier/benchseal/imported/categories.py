"""Recognise a benchmark's categories as other tools write them: by name and, where they have one, by number."""

import re

from benchseal.base.textfiles import as_text
from benchseal.benchmarks.benchmark import Benchmark

_NUMBER = re.compile(r"(?:cat(?:egory)?[\W_]*)?([1-9])(?:[.,]0+)?(?:[ _:(-].*)?", re.IGNORECASE)


class Categories:
    def __init__(self, benchmark: Benchmark) -> None:
        self.unanswerable = benchmark.unanswerable_category
        self.names = benchmark.categories
        parts = {name: re.split("[-_]", name) for name in self.names}
        self.words = {word for words in parts.values() for word in (*words, "".join(words))}  # apart and joined
        self._patterns = {name: re.compile(r"[\W_]?".join(words), re.IGNORECASE) for name, words in parts.items()}
        self._numbers = {name: str(n) for n, name in enumerate(self.names, 1) if benchmark.is_numbered}

    def number(self, category: str | None) -> str | None:
        return self._numbers.get(category or "")

    def describe(self, category: str) -> str:
        return f"{number} ({category})" if (number := self.number(category)) else category

    def by_number(self, value: object) -> str | None:
        match = _NUMBER.fullmatch(as_text(value).strip())
        return next((name for name, number in self._numbers.items() if match and number == match[1]), None)

    def by_name(self, value: object) -> str | None:
        """The first that the text names."""
        text = value if isinstance(value, str) and len(value) < 60 else ""
        found = ((match.start(), name) for name, pattern in self._patterns.items() if (match := pattern.search(text)))
        return min(found, default=(0, None))[1]
