"""Parse LoCoMo's file format into answer keys, noting the place of all that is odd or wrong."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from benchseal.base.textfiles import as_text
from benchseal.benchmarks.keys import AnswerKey, Category, Gold
from benchseal.model import Conversation, Session, Turn

Severity = Literal["fault", "warning", "note"]
"""A fault stops the data from loading, a warning affects a score, and a note is harmless."""

_SAMPLE_ID = re.compile(r"\w[\w.-]{0,99}")
_SESSION = re.compile(r"session_(\d{1,9})")
_SESSION_DATE = re.compile(r"(session_\d+)_date_time")
_TURN_ID = re.compile(r"D:?0*(\d+):0*(\d+)")
_CATEGORIES = {str(category.value): category for category in Category}
_KINDS: dict[type, str] = {str: "text", list: "a list", dict: "an object"}


@dataclass(frozen=True)
class Remark:
    severity: Severity
    code: str
    place: str
    message: str


def repair_evidence(cited: tuple[str, ...], turn_ids: set[str]) -> tuple[str, ...]:
    """Split joined ids, drop a stray colon or a leading zero, and leave out what names no turn."""
    mended = (
        candidate
        for text in cited
        for candidate in ([text] if text in turn_ids else [f"D{s}:{t}" for s, t in _TURN_ID.findall(text)])
    )
    return tuple(dict.fromkeys(turn_id for turn_id in mended if turn_id in turn_ids))


@dataclass
class Parser:
    dataset_name: str
    remarks: list[Remark] = field(default_factory=list)

    def keys(self, document: Any) -> tuple[AnswerKey, ...]:
        if not isinstance(document, list) or not document:
            self._fault("the file", "must be a list of one or more conversations")
            return ()
        keys: dict[str, AnswerKey] = {}
        for position, sample in enumerate(document):
            place = f"conversation {position}"
            sample_id = self._field(sample, "sample_id", str, place)
            if sample_id and not _SAMPLE_ID.fullmatch(sample_id):
                self._fault(place, "'sample_id' may hold only letters, digits, '.', '_' and '-'")
            elif sample_id.casefold() in keys:
                self._fault(place, f"'sample_id' {sample_id} is used twice")
            elif sample_id:
                keys[sample_id.casefold()] = self._key(sample, sample_id)
        return tuple(keys.values())

    def _key(self, sample: dict[str, Any], sample_id: str) -> AnswerKey:
        conversation = self._conversation(self._field(sample, "conversation", dict, sample_id), sample_id)
        turn_ids = {turn.id for turn in conversation.turns}
        rows = enumerate(self._field(sample, "qa", list, sample_id))
        golds = [self._gold(row, index, turn_ids, f"{sample_id}/{index}") for index, row in rows]
        return AnswerKey(f"{self.dataset_name}/{sample_id}", conversation, tuple(filter(None, golds)))

    def _conversation(self, raw: dict[str, Any], sample_id: str) -> Conversation:
        numbered = sorted((int(match[1]), name) for name in raw if (match := _SESSION.fullmatch(name)))
        if raw and not numbered:
            self._fault(sample_id, "has no 'session_1'")
        if unused := [name for name in raw if (match := _SESSION_DATE.fullmatch(name)) and match[1] not in raw]:
            self.remarks.append(
                Remark("note", "date-without-session", sample_id, f"{len(unused)} dates have no session")
            )
        for name in (name for name in raw if isinstance(raw[name], list) and not _SESSION.fullmatch(name)):
            message = f"{name!r} is not read, as a session's name is like 'session_1'"
            self.remarks.append(Remark("warning", "unread-session", sample_id, message))
        seen: set[str] = set()
        sessions = tuple(
            Session(
                f"D{number}",
                self._field(raw, f"{name}_date_time", str, sample_id),
                tuple(
                    self._turn(turn, seen, f"{sample_id}, {name}, turn {position}")
                    for position, turn in enumerate(self._field(raw, name, list, sample_id), 1)
                ),
            )
            for number, name in numbered
        )
        named = [as_text(raw[name]).strip() for name in ("speaker_a", "speaker_b") if raw.get(name)]
        spoke = [turn.speaker for session in sessions for turn in session.turns]
        return Conversation(tuple(dict.fromkeys(named + spoke)), sessions)

    def _turn(self, raw: Any, seen: set[str], place: str) -> Turn:
        turn_id, speaker = self._field(raw, "dia_id", str, place), self._field(raw, "speaker", str, place)
        if turn_id and turn_id in seen:
            self._fault(place, f"'dia_id' {turn_id} is used twice")
        seen.add(turn_id)
        caption = as_text(raw.get("blip_caption")) if isinstance(raw, dict) else ""
        return Turn(turn_id, speaker.strip(), self._field(raw, "text", str, place, may_be_empty=True), caption or None)

    def _gold(self, raw: Any, index: int, turn_ids: set[str], place: str) -> Gold | None:
        question = self._field(raw, "question", str, place)
        if not isinstance(raw, dict):
            return None
        number = as_text(raw.get("category")).strip().removesuffix(".0")
        if not (category := _CATEGORIES.get(number)):
            self._fault(place, "'category' must be a number from 1 to 5")
            return None
        needed = "adversarial_answer" if category is Category.ADVERSARIAL else "answer"
        if not isinstance(raw.get(needed), str | int | float) or not as_text(raw[needed]).strip():
            self._fault(place, f"a category {number} question needs '{needed}', as text")
        elif not isinstance(raw[needed], str):
            self.remarks.append(Remark("note", "number-as-answer", place, "the answer is a number, read as text"))
        listed = raw.get("evidence") or []
        cited = tuple(map(as_text, listed if isinstance(listed, list) else [listed]))
        answer, trap = as_text(raw.get("answer")), as_text(raw.get("adversarial_answer"))
        return Gold(index, question, category, answer, trap, cited, repair_evidence(cited, turn_ids))

    def _field(self, raw: Any, name: str, kind: type, place: str, *, may_be_empty: bool = False) -> Any:
        """The field, or an empty value of its kind so that parsing can go on to the next fault."""
        value = raw.get(name) if isinstance(raw, dict) else None
        if not isinstance(value, kind):
            self._fault(place, f"needs '{name}', as {_KINDS[kind]}")
            return kind()
        if not value and not may_be_empty:
            self._fault(place, f"'{name}' is empty")
        return as_text(value) if kind is str else value

    def _fault(self, place: str, message: str) -> None:
        self.remarks.append(Remark("fault", "malformed", place, message))
