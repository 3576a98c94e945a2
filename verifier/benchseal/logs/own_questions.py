"""The user's own questions, which make a dataset in LoCoMo's format."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from benchseal.benchmarks.refusals import declines
from benchseal.errors import UsageError, suggest
from benchseal.logs.fields import Fields, Meaning, as_cell, as_id, flattened
from benchseal.logs.files import Meter, find_files
from benchseal.logs.records import Records, read_records
from benchseal.model import Conversation

_COLUMNS: tuple[Meaning, ...] = ("user", "question", "answer")
_SINGLE_HOP, _ADVERSARIAL = (4, "single-hop"), (5, "adversarial")


class OwnQuestion(NamedTuple):
    place: str
    question: str
    answer: str


class OwnQuestions:
    benchmark = "locomo"
    origin = "Made by `benchseal data import --questions FILE`."
    seed = None
    each = 0  # no user has too few

    def __init__(self, path: Path) -> None:
        self._by_user = _read(path)

    def assign_to(self, users: Collection[str]) -> None:
        """Put the questions under the logs' own names for their users, which may differ in letter case."""
        by_folded = defaultdict(list)
        for user in users:
            by_folded[user.casefold()].append(user)
        matched: dict[str, list[OwnQuestion]] = defaultdict(list)
        for name, own in self._by_user.items():
            meant = [name] if name in users else by_folded[name.casefold()] if name else list(users)
            if len(meant) != 1:
                fault = f"the logs have no user {name!r}" if name else "the question names no user"
                raise UsageError(f"{own[0].place}: {fault}. {suggest(name, users)}")
            matched[meant[0]] += own
        self._by_user = matched

    def task(self, user: str, name: str, conversation: Conversation) -> tuple[dict[str, Any], list[str]] | None:
        """The user's task as the benchmark reads it, and the category of each question. None if there is none."""
        if not (questions := self._by_user.get(user)):
            return None
        kinds = [_ADVERSARIAL if declines(own.answer) else _SINGLE_HOP for own in questions]
        rows = [
            {"question": own.question, "category": kind[0]} | ({"answer": own.answer} if kind == _SINGLE_HOP else {})
            for own, kind in zip(questions, kinds, strict=True)
        ]
        document = {"sample_id": name, "conversation": _as_locomo(conversation), "qa": rows}
        return document, [category for _, category in kinds]


def _read(path: Path) -> dict[str, list[OwnQuestion]]:
    """By user. The name is empty where a row gives none."""
    fields, by_user = Fields(), defaultdict(list)
    for place, row in _rows(path, fields):
        known = fields.of(flattened(row), place) if isinstance(row, dict) else {}
        user, question, answer = (_text(known.get(meaning)) for meaning in _COLUMNS)
        if "question" not in fields.used or "answer" not in fields.used:
            raise UsageError(f"{place}: expected the columns user, question and answer. Name them in the first row.")
        if question and answer:
            by_user[as_id(user)].append(OwnQuestion(place, question, answer))
        elif question or answer:
            remedy = "Fill it in, with 'Not mentioned' if the logs do not tell" if question else "Fill it in"
            raise UsageError(f"{place}: the {'answer' if question else 'question'} is empty. {remedy}.")
    if not by_user:
        raise UsageError(f"{path} holds no questions. Add a row for each, with its user and its answer.")
    return by_user


def _rows(path: Path, fields: Fields) -> Records:
    for file in find_files([path]):
        for place, record in read_records(file, Meter(), fields.known_names):
            if isinstance(record, list):
                yield from ((f"{place}, item {number}", row) for number, row in enumerate(record, 1))
            elif record is not None:
                yield place, record


def _text(value: Any) -> str:
    return ", ".join(map(as_cell, value)) if isinstance(value, list) else as_cell(value)


def _as_locomo(conversation: Conversation) -> dict[str, Any]:
    sessions: dict[str, Any] = dict(zip(("speaker_a", "speaker_b"), conversation.speakers, strict=False))
    for number, session in enumerate((session for session in conversation.sessions if session.turns), 1):
        sessions[f"session_{number}_date_time"] = session.date
        sessions[f"session_{number}"] = [
            {"dia_id": f"D{number}:{position}", "speaker": turn.speaker, "text": turn.text}
            | ({"blip_caption": turn.caption} if turn.caption else {})
            for position, turn in enumerate(session.turns, 1)
        ]
    return sessions
