"""Turn the shapes that JSON gives a table into the plain one: an object for each row."""

from collections.abc import Collection
from itertools import islice
from typing import Any

from benchseal.base.tables import distinct_names
from benchseal.imported.questions import Questions
from benchseal.imported.reading.tables import find_header

_LONGEST_LIST_IN_A_ROW = 32
_PEEKED_ITEMS = 500
_CONTAINERS = frozenset((list, dict))


def lighten(questions: Questions, node: dict[str, Any]) -> dict[str, Any]:
    """Drop a row's long lists, such as retrieved passages and vectors, as soon as the row is parsed."""
    if not _CONTAINERS.isdisjoint(map(type, node.values())) and _has_question(node, questions, levels=2):
        _drop_long_lists(node, questions)
    return node


def _has_question(node: object, questions: Questions, levels: int) -> bool:
    if not isinstance(node, dict):
        return bool(questions.find(node))
    named = (value for name, value in node.items() if not name.isdecimal())
    return levels > 0 and any(_has_question(value, questions, levels - 1) for value in islice(named, 50))


def _drop_long_lists(node: dict[str, Any], questions: Questions) -> None:
    for name, value in list(node.items()):
        if isinstance(value, dict):
            _drop_long_lists(value, questions)
        elif isinstance(value, list) and len(value) > _LONGEST_LIST_IN_A_ROW and not _may_be_rows(value, questions):
            del node[name]


def _may_be_rows(items: list[Any], questions: Questions) -> bool:
    first = items[0]
    if isinstance(first, dict) and any(name.casefold() in ("question", "role") for name in first):
        return True
    return isinstance(first, list) or any(_has_question(item, questions, levels=2) for item in items[:5])


def reshape(node: Any, questions: Questions) -> Any:
    """The same document, with every table in it as a list of objects."""
    if isinstance(node, dict):
        node = _from_question_keys(node, questions) or _from_columns(node, questions) or node
    elif isinstance(node, list) and len(node) == 1 and questions.find(node[0]):
        return node[0]
    elif isinstance(node, list):
        node = _from_chat(node) or _from_arrays(node, None, questions) or node
    if isinstance(node, dict | list):
        for place, value in node.items() if isinstance(node, dict) else enumerate(node):
            if isinstance(value, dict | list):
                node[place] = reshape(value, questions)
    return node


def _from_question_keys(node: dict[str, Any], questions: Questions) -> list[Any] | None:
    """{"Who ...?": "answer"} and {"Who ...?": {"answer": ...}}"""
    if not any(map(questions.find, node)):
        return None
    return [
        {**(value if isinstance(value, dict) else {"answer": value}), "question": name}
        if questions.find(name) or "?" in name
        else {name: value}
        for name, value in node.items()
    ]


def _from_columns(node: dict[str, Any], questions: Questions) -> dict[str, Any] | None:
    """{"question": [...], "answer": [...]}, and what pandas writes as `columns` and `split`."""
    containers = {name: value for name, value in node.items() if isinstance(value, dict | list) and value}
    titles = next((value for name, value in containers.items() if name.casefold() in ("columns", "header")), None)
    for name, value in containers.items():
        if isinstance(titles, list) and isinstance(value, list) and (rows := _from_arrays(value, titles, questions)):
            return node | {name: rows}
    model = next((value for value in containers.values() if _is_question_column(value, questions)), None)
    if model is None:
        return None
    columns = _columns_like(node, model)
    rows = [{name: column[place] for name, column in columns.items()} for place in _places(model)]
    return {name: value for name, value in node.items() if name not in columns} | {"rows": rows}


def _is_question_column(column: dict[str, Any] | list[Any], questions: Questions) -> bool:
    cells = list(islice(column.values() if isinstance(column, dict) else column, _PEEKED_ITEMS))
    if not all(isinstance(cell, str | None) for cell in cells):
        return False
    # A row has one question, though perhaps in two fields. A list of one is a row's own field.
    return len({found[0] for cell in cells if (found := questions.find(cell))}) > (2 if len(cells) > 20 else 1)


def _places(column: dict[str, Any] | list[Any]) -> Collection[Any]:
    return column.keys() if isinstance(column, dict) else range(len(column))


def _columns_like(node: dict[str, Any], model: dict[str, Any] | list[Any]) -> dict[str, Any]:
    columns = {}
    for name, value in node.items():
        if type(value) is type(model) and len(value) == len(model) and _places(value) == _places(model):
            columns[name] = value
        elif isinstance(value, dict):
            columns |= {f"{name}.{inner}": column for inner, column in _columns_like(value, model).items()}
    return columns


def _from_arrays(node: list[Any], titles: list[Any] | None, questions: Questions) -> list[Any] | None:
    """[["Who ...?", "answer"], ...], with or without a header."""
    if not node or not all(isinstance(item, list) and len(item) > 1 for item in node):
        return None
    if not any(questions.find(cell) for item in node[:_PEEKED_ITEMS] for cell in item[:_PEEKED_ITEMS]):
        return None
    header, first = (distinct_names(titles), 0) if titles else find_header(node, questions)
    return [dict(zip(header, item, strict=False)) for item in node[first:]]


def _from_chat(node: list[Any]) -> dict[str, Any] | None:
    """[{"role": "user", "content": ...}, ...] as the last message of each role."""
    if all(isinstance(item, dict) and isinstance(item.get("role"), str) and "content" in item for item in node):
        return {item["role"]: item["content"] for item in node}
    return None
