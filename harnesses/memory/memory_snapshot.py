"""Carry a memory's variables to another process. What cannot be pickled, such as a client, __init__ makes anew."""

import pickle
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any

from memory_plugin import Plugin, neighbours

from kit.task import state_folder

Place = tuple[str, str]  # the owner and the name of a variable


@dataclass(frozen=True)
class Database:
    """The content of an SQLite connection that has no file in the state folder."""

    content: bytes


class Snapshot:
    """The variables of the instance, its class and its files, at one moment."""

    def __init__(self, plugin: Plugin) -> None:
        values: dict[Place, object] = {}
        self._each: dict[Place, bytes] = {}
        self.left_out: list[str] = []
        for place, value in _variables(plugin):
            try:
                values[place] = _portable(value)
                self._each[place] = pickle.dumps(values[place])
            except Exception:  # pickle raises errors of many kinds
                values.pop(place, None)
                self.left_out.append(place[1])
        self._together = pickle.dumps(values)  # two names of one list must stay one list

    def changes_from(self, new: "Snapshot") -> bytes:
        """All that a new instance does not have by itself. So a gateway's address is read again, not carried over."""
        values = pickle.loads(self._together)
        return pickle.dumps({place: values[place] for place in values if self._each[place] != new._each.get(place)})


def restore(plugin: Plugin, changes: bytes) -> None:
    for (owner, name), value in pickle.loads(changes).items():
        target = import_module(owner.removeprefix("import ")) if " " in owner else _owners(plugin)[owner]
        if isinstance(value, Database):
            getattr(target, name).deserialize(value.content)
        elif owner == "instance":
            vars(target)[name] = value
        else:
            setattr(target, name, value)


def _owners(plugin: Plugin) -> dict[str, Any]:
    beside = {f"import {name}": module for name, module in neighbours().items()}
    return {**beside, "module": plugin.module, "class": type(plugin.instance), "instance": plugin.instance}


def _variables(plugin: Plugin) -> Iterator[tuple[Place, object]]:
    for owner, target in _owners(plugin).items():
        for name, value in list(getattr(target, "__dict__", {}).items()):
            is_code = isinstance(value, type | ModuleType) or hasattr(type(value), "__get__")
            if not name.startswith(("__", "_abc_")) and (owner == "instance" or not is_code):
                yield (owner, name), value


def _portable(value: Any) -> object:
    sqlite = sys.modules.get("sqlite3")
    if not (sqlite and isinstance(value, sqlite.Connection)):
        return value
    value.commit()
    cursor = value.cursor()
    cursor.row_factory = None
    _, _, file = cursor.execute("PRAGMA database_list").fetchone()
    return value if file.startswith(str(state_folder().resolve())) else Database(value.serialize())
