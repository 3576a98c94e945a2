"""Find the rows of a document by the questions in them, and the figures that are stored around them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any

from benchseal.base.textfiles import as_text
from benchseal.imported.names import tokens
from benchseal.imported.questions import Questions, Slot
from benchseal.imported.reading.shapes import reshape

Cells = dict[str, Any]

_QUESTIONS_TO_DECIDE = 5000
_ITEMS_AS_FIELDS = 8
_LABELS_PER_LEVEL = 30
_TEXTS_IN_A_ROW = 20
_LEVELS_WITH_VIEWS = 3
_STATED_VALUES = 100_000


@dataclass(frozen=True, slots=True, eq=False)
class Row:
    question: str  # its text or its id
    slots: Sequence[Slot]  # the questions of the dataset that it can be
    cells: Cells  # by dotted path within the row
    labels: Cells  # what the containers around the row say, shared with its neighbours
    is_reworded: bool  # only its id tells which question it is


@dataclass(frozen=True)
class Stated:
    """A number or a name outside the rows."""

    path: tuple[str, ...]  # a position in a list is in brackets, since it is no category's number
    value: str


@dataclass
class Sheet:
    name: str
    by_id: bool = False
    question_field: str | None = None
    rows: list[Row] = field(default_factory=list)
    stated: list[Stated] = field(default_factory=list)


def read_sheet(document: Any, name: str, questions: Questions) -> Sheet:
    document = reshape(document, questions)
    sheet = Sheet(name, by_id=bool(questions.ids))
    counts = Counter(islice(_keys_of_questions(document, questions), _QUESTIONS_TO_DECIDE))
    # An `original_question` beside a rewritten one is found more often; of equals, trust the name.
    key = max(counts, key=lambda key: (counts[key], "question" in tokens(key)), default=None)
    collector = _Collector(sheet, key, questions)
    if (
        isinstance(document, list)
        and len(rest := [line for line in document if not collector.holds_question(line)]) == 1
    ):
        # JSON Lines have their summary on a line of its own.
        collector.visit(rest[0], (), {})
    collector.visit(document, (), {})
    sheet.rows = _join_views(_without_strays(sheet.rows))
    return sheet


def _without_strays(rows: list[Row]) -> list[Row]:
    """A setting named `question`, or the "Total" under a table, has few of the fields that a real row has."""

    def filled(row: Row) -> set[str]:
        return {name for name, value in row.cells.items() if value not in (None, "")}

    usual = next((filled(row) for row in rows if row.slots), set())
    return [
        row for row in rows if row.slots or len(filled(row) & usual) + ("?" in row.question) > max(len(usual) / 2, 1)
    ]


def _join_views(rows: list[Row]) -> list[Row]:
    """Many files list their rows again under another key: by category, the failures, the retrieval step."""
    levels = (f"key{level}" for level in range(1, _LEVELS_WITH_VIEWS + 1))
    level = next((level for level in levels if len({row.labels.get(level) for row in rows}) > 1), None)
    if level is None:
        return rows
    sections: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        sections[row.labels.get(level, "")].append(row)
    main = max(sections, key=lambda name: len(sections[name]))
    for name in [name for name in sections if name != main and not name.isdecimal()]:
        if join(sections[name], sections[main]):
            del sections[name]
    return [row for row in rows if row.labels.get(level, "") in sections]


def join(view: Sequence[Row], main: Sequence[Row]) -> bool:
    """Add a view's cells to the main rows, if each of its rows has one for the same question that agrees with it."""
    asked: dict[object, list[Row]] = defaultdict(list)
    for row in main:
        asked[tuple(row.slots) or row.question].append(row)
    twins = [next((t for t in asked[tuple(row.slots) or row.question][:4] if _agree(row, t)), None) for row in view]
    for row, twin in zip(view, filter(None, twins), strict=True) if all(twins) else ():
        twin.cells.update(row.cells)
    return all(twins)


def _agree(row: Row, other: Row) -> bool:
    return all(other.cells.get(name, value) == value for name, value in row.cells.items())


def _keys_of_questions(node: Any, questions: Questions) -> Iterator[str]:
    for name, value in _children(node):
        if isinstance(value, dict | list):
            yield from _keys_of_questions(value, questions)
        elif isinstance(node, dict) and questions.find(value):
            yield name


def _children(node: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(node, dict):
        yield from node.items()
    elif isinstance(node, list):
        yield from ((str(position), item) for position, item in enumerate(node))


@dataclass
class _Collector:
    sheet: Sheet
    key: str | None
    questions: Questions

    def visit(self, node: Any, path: tuple[str, ...], labels: Cells) -> None:
        if isinstance(node, dict):
            scalars = ((name, value) for name, value in node.items() if isinstance(value, str | int))
            labels = labels | dict(islice(scalars, _LABELS_PER_LEVEL))
        is_row = isinstance(node, dict) and not path and self._take(node, labels)
        for name, value in () if is_row else _children(node):
            here = (*path, f"[{name}]" if isinstance(node, list) else name)
            if not isinstance(value, dict | list):
                self._state(here, value)
            elif not (isinstance(value, dict) and self._take(value, labels)):
                self.visit(value, here, labels | {f"key{len(path) + 1}": name})

    def _state(self, path: tuple[str, ...], value: object) -> None:
        is_short = isinstance(value, int | float) or (isinstance(value, str) and len(value) < 60)
        if is_short and not isinstance(value, bool) and len(self.sheet.stated) < _STATED_VALUES:
            self.sheet.stated.append(Stated(tuple(map(as_text, path)), as_text(value)))

    def _take(self, node: dict[str, Any], labels: Cells) -> bool:
        """Add the object as a row, if it is about one question."""
        texts: dict[str, object] = {}
        for found in self._texts_under_key(node):
            if found is None or len(texts) == _TEXTS_IN_A_ROW:
                return False
            texts[_field_name(found[0])] = found[1]
        if (path := self._question_among(texts)) is None:
            return False
        cells = dict(_flatten(node, ""))
        if (slots := self.questions.of_row(texts[path], cells.values())) and not self.sheet.question_field:
            self.sheet.question_field = path
        text = as_text(texts[path])
        is_reworded = bool(slots and text) and not self.questions.find(text) and slots[0].gold.question not in text
        self.sheet.rows.append(Row(text, slots, cells, labels, is_reworded))
        node.clear()  # the cells take its place in memory
        return True

    def _question_among(self, texts: dict[str, object]) -> str | None:
        """A row may repeat its question, and a key such as `text` may hold its answer too."""
        if len(texts) <= 1:
            return next(iter(texts), None)
        known = {path: found[0] for path, text in texts.items() if (found := self.questions.find(text))}
        if len(set(known.values())) > 1 or (self._key_says_question and len(known) < len(texts)):
            return None
        return next(iter(known), self.sheet.question_field if self.sheet.question_field in texts else None)

    def _texts_under_key(self, node: dict[str, Any]) -> Iterator[tuple[str, object] | None]:
        """Each with its path. None stands for a list or a map of rows: the object is then more than one row."""
        text = node.get(self.key, ()) if self.key is not None else ()
        is_text = isinstance(text, str | None)
        if is_text and (self.questions.find(text) or not any(_keys_of_questions(node, self.questions))):
            yield str(self.key), text
            return
        for name, value in node.items():
            if isinstance(value, dict):
                is_field = len(node) > 1 and not any(map(str.isdigit, name))
                for found in self._texts_under_key(value):
                    yield (f"{name}.{found[0]}", found[1]) if found and is_field else None
            elif isinstance(value, list) and self.holds_question(value):
                yield None

    @property
    def _key_says_question(self) -> bool:
        return "question" in tokens(self.key or "")

    def holds_question(self, node: Any) -> bool:
        has_key = isinstance(node, dict) and self.key in node
        if has_key and (self._key_says_question or self.questions.find(node[self.key])):
            return True
        return any(self.holds_question(value) for _, value in _children(node) if isinstance(value, dict | list))


@lru_cache(maxsize=10_000)
def _field_name(path: str) -> str:
    """Printable, and one string for all rows."""
    return as_text(path)


def _flatten(node: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in _children(node):
        while isinstance(value, list) and len(value) == 1:
            value = value[0]
        if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
            yield _field_name(prefix + name), value
        elif isinstance(value, dict | list):
            yield from _flatten(value[:_ITEMS_AS_FIELDS] if isinstance(value, list) else value, f"{prefix}{name}.")
        elif not (isinstance(value, float) and math.isnan(value)):
            yield _field_name(prefix + name), value
