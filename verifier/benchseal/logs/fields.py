"""Tell which field of a record holds what, by the names that logs usually give them."""

import re
import string
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from benchseal.base.textfiles import as_text
from benchseal.errors import UsageError, unknown

Meaning = Literal["user", "session", "time", "role", "text", "question", "answer"]

# A name of the second group counts only where none of the first is there.
_USUAL_NAMES: dict[Meaning, tuple[str, str]] = {
    "user": (
        "userid user useruuid uid customerid customer clientid visitorid contactid",
        "username useremail email accountid accountuuid account",
    ),
    "session": ("conversationid sessionid threadid chatid ticketid dialogueid", "conversation session thread ticket"),
    "time": ("timestamp createdat createtime created sentat datetime ts timestampms", "time date startedat"),
    "role": ("role authorrole", "sender speaker author from senderrole sendertype authortype"),
    "text": ("content text message body", "value parts utterance messagetext"),
    "question": ("question", "query"),
    "answer": ("answer", "gold goldanswer expected expectedanswer"),
}
_ENVELOPES = ("metadata", "meta", "message")  # their fields count as the record's own
_REMEMBERED_SHAPES = 1000


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def flattened(record: dict[str, Any]) -> dict[str, Any]:
    """The record, with the fields of the objects in it under dotted names. A message's content stays whole."""
    if dict not in map(type, record.values()):
        return record
    flat: dict[str, Any] = {}
    for name, value in record.items():
        if isinstance(value, dict) and name != "content":
            flat |= {f"{name}.{inner}": part for inner, part in value.items()}
        else:
            flat[name] = value
    return flat


@dataclass
class Fields:
    chosen: Mapping[Meaning, str] = field(default_factory=dict)  # by the user, with a flag
    used: dict[Meaning, dict[str, None]] = field(default_factory=dict)
    _by_shape: dict[tuple[str, ...], dict[Meaning, list[str]]] = field(default_factory=dict)

    def known_names(self, cells: Sequence[str]) -> int:
        return len(self._find(cells))

    def meanings(self, record: dict[str, Any]) -> dict[Meaning, list[str]]:
        """The names of the record's known fields."""
        if (found := self._by_shape.get(shape := tuple(record))) is None:
            if len(self._by_shape) == _REMEMBERED_SHAPES:
                self._by_shape.clear()
            found = self._by_shape[shape] = self._find(shape)
            for meaning, names in found.items():
                self.used.setdefault(meaning, {}).update(dict.fromkeys(names))
        return found

    def of(self, record: dict[str, Any], place: str) -> dict[Meaning, Any]:
        """The values of the record's known fields. Two fields may have one meaning only while they agree."""
        return {
            meaning: record[names[0]] if len(names) == 1 else _agreed(record, names, meaning, place)
            for meaning, names in self.meanings(record).items()
        }

    def refuse_unused_choices(self) -> None:
        for meaning in self.chosen.keys() - self.used.keys():
            known = dict.fromkeys(name for shape in self._by_shape for name in shape)
            raise UsageError(f"--{meaning}-field: {unknown('field', self.chosen[meaning], known)}")

    def _find(self, names: Iterable[str]) -> dict[Meaning, list[str]]:
        plain = {name: _plain(name.partition(".")[2] if name.split(".")[0] in _ENVELOPES else name) for name in names}
        found = {}
        for meaning, groups in _USUAL_NAMES.items():
            if chosen := self.chosen.get(meaning):
                matches = [[name for name in plain if name.casefold() == chosen.casefold()]]
            else:
                free = [name for name in plain if name.casefold() not in map(str.casefold, self.chosen.values())]
                matches = [[name for name in free if plain[name] in group.split()] for group in groups]
            if best := next(filter(None, matches), None):
                found[meaning] = best
        return found


def _agreed(record: dict[str, Any], names: list[str], meaning: Meaning, place: str) -> Any:
    if meaning == "time" and sorted(map(_plain, names)) == ["date", "time"]:  # a table's two columns
        return " ".join(str(record[name] or "") for name in sorted(names, key=_plain)).strip()
    values = [record[name] for name in names if record[name] not in (None, "")]
    if any(value != values[0] for value in values):
        remedy = "Keep one." if meaning in ("question", "answer") else f"Say which, as in --{meaning}-field {names[0]}."
        raise UsageError(f"{place}: the {meaning} could be in {' or '.join(map(repr, names))}. {remedy}")
    return values[0] if values else None


def as_cell(value: Any) -> str:
    """A value as text, whether a file gives it as 17, 17.0 or " 17", and an accent as one character or two."""
    if isinstance(value, float):
        value = None if value != value else int(value) if value.is_integer() else value
    return unicodedata.normalize("NFC", as_text(value).strip())


def as_id(value: Any) -> str:
    """The same text for ids that look the same. Letter case stays, since it tells some systems' ids apart."""
    if isinstance(value, str) and value.isascii():  # a large log has millions, and nearly all are like this
        return value.strip()
    return unicodedata.normalize("NFKC", as_cell(value))


def look_alikes(ids: Iterable[str]) -> list[tuple[str, ...]]:
    """The groups of ids that differ only in letter case, or in spaces and punctuation at their ends."""
    groups = defaultdict(list)
    for name in ids:
        groups[name.casefold().strip(string.punctuation + " ")].append(name)
    return [tuple(group) for group in groups.values() if len(group) > 1]
