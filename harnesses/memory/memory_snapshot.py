"""Carry a memory's variables to another process. What cannot be pickled, such as a client, __init__ makes anew."""

import os
import pickle
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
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
        self._values: dict[Place, object] = {}
        self._hashes: dict[Place, int] = {}
        self.left_out: list[str] = []
        for place, value in _variables(plugin):
            try:
                self._hashes[place] = hash(pickle.dumps(portable := _portable(value)))
                self._values[place] = portable
            except Exception:  # pickle raises errors of many kinds
                self.left_out.append(place[1])

    def differs_from(self, other: "Snapshot") -> bool:
        return self._hashes != other._hashes

    def changes_from(self, as_made: "Snapshot") -> bytes:
        """What a new instance would not have by itself. So a setting or an address is read again, not carried over."""
        changed = {
            place: value
            for place, value in self._values.items()
            if self._hashes[place] != as_made._hashes.get(place) or _is_made_up(value)
        }
        return pickle.dumps(changed)  # in one piece, since two names of one list must stay one list


def _is_made_up(value: object) -> bool:
    """Whether it looks like a name that __init__ drew at random or from the clock, as for a collection or a file."""
    if not (isinstance(value, str | Path) or type(value).__name__ == "UUID"):
        return False
    environment = " ".join(os.environ.values())
    return any(drawn not in environment for drawn in re.findall("[0-9a-f]{8,}", str(value)[:200]))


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
